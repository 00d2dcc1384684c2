#include "server/dashboard/access.h"

#include "server/github/signing.h"
#include "support/base/digest.h"
#include "support/base/units.h"
#include "support/http/url.h"

namespace heddle::dashboard {
namespace {

constexpr std::size_t kSessionSeconds = std::size_t{30} * 86'400;

std::string signature(const Setting& setting, std::string_view purpose, std::string_view text) {
  return server::sign(setting.token, cat(purpose, '\n', text));
}

/// Servers on two ports of one host share the browser's cookies.
std::string cookie_name(const Setting& setting) {
  return "heddle-" + signature(setting, "name", "").substr(0, 4);
}

/// "EXPIRY.NONCE.SIGNATURE", or an empty string if the call has no valid one.
std::string session_of(const http::Request& call, const Setting& setting, double now) {
  const auto prefix = cookie_name(setting) + '=';
  for (const auto& cookie : words(lookup(call.headers, "cookie"), ";")) {
    if (!cookie.starts_with(prefix)) continue;
    auto session = cookie.substr(prefix.size());
    const auto parts = split(session, '.');
    if (parts.size() == 3 && static_cast<double>(parse_unsigned(parts[0]).value_or(0)) > now &&
        is_same_secret(parts[2], signature(setting, "session", cat(parts[0], '.', parts[1]))))
      return session;
  }
  return {};
}

bool has_lease_process(const http::Request& call, const Setting& setting) {
  const auto header = lookup(call.headers, "authorization");
  constexpr std::string_view kScheme = "bearer ";
  return ascii_lower(header).starts_with(kScheme) &&
         is_the_token(std::string_view(header).substr(kScheme.size()), setting);
}

}  // namespace

bool is_the_token(std::string_view given, const Setting& setting) {
  return !trim(given).empty() && is_same_secret(trim(given), trim(setting.token));
}

bool is_sign_in_code(std::string_view given, const Setting& setting, double now) {
  const auto expiry = parse_unsigned(given.substr(0, given.find('.'))).value_or(0);
  return !setting.token.empty() && static_cast<double>(expiry) > now &&
         is_same_secret(given, server::sign_in_code(setting.token, expiry));
}

Access access_of(const http::Request& call, const Setting& setting, double now) {
  if (has_lease_process(call, setting)) return {true, true};
  const auto session = setting.token.empty() ? "" : session_of(call, setting, now);
  if (session.empty()) return {};
  auto key = signature(setting, "form", session);
  const bool is_own_form = is_same_secret(lookup(http::parse_form(call.body), kFormKey), key);
  return {true, is_own_form, std::move(key)};
}

std::string signing_in_cookie(const http::Request& call, const Setting& setting, double now) {
  const auto session = cat(static_cast<std::size_t>(now) + kSessionSeconds, '.', random_token());
  const bool is_secure = lookup(call.headers, "origin").starts_with("https://");
  return cat(cookie_name(setting), '=', session, '.', signature(setting, "session", session),
             "; Path=/; Max-Age=", kSessionSeconds, "; HttpOnly; SameSite=Strict",
             is_secure ? "; Secure" : "");
}

std::string signing_out_cookie(const Setting& setting) {
  return cookie_name(setting) + "=; Path=/; Max-Age=0; HttpOnly; SameSite=Strict";
}

}  // namespace heddle::dashboard
