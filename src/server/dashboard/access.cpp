#include "server/dashboard/access.h"

#include "server/state/signing.h"
#include "support/base/digest.h"
#include "support/base/units.h"

namespace heddle::dashboard {
namespace {

constexpr std::size_t kSessionSeconds = std::size_t{30} * 86'400;

std::string signature(const Options& options, std::string_view purpose, std::string_view text) {
  return server::sign(options.token, cat(purpose, '\n', text));
}

/// Servers on two ports of one host share the browser's cookies.
std::string cookie_name(const Options& options) {
  return "heddle-" + signature(options, "name", "").substr(0, 4);
}

/// Returns "EXPIRY.NONCE.SIGNATURE", or an empty string if the request has no valid session.
std::string session_of(const http::Request& http_request, const Options& options, double now) {
  const auto prefix = cookie_name(options) + '=';
  for (const auto& cookie : words(lookup(http_request.headers, "cookie"), ";")) {
    if (!cookie.starts_with(prefix)) continue;
    auto session = cookie.substr(prefix.size());
    const auto parts = split(session, '.');
    if (parts.size() == 3 && static_cast<double>(parse_unsigned(parts[0]).value_or(0)) > now &&
        is_same_secret(parts[2], signature(options, "session", cat(parts[0], '.', parts[1]))))
      return session;
  }
  return {};
}

bool has_bearer_token(const http::Request& http_request, const Options& options) {
  const auto header = lookup(http_request.headers, "authorization");
  constexpr std::string_view kScheme = "bearer ";
  return ascii_lower(header).starts_with(kScheme) &&
         is_the_token(std::string_view(header).substr(kScheme.size()), options);
}

}  // namespace

bool is_the_token(std::string_view given, const Options& options) {
  return !trim(given).empty() && is_same_secret(trim(given), trim(options.token));
}

bool is_sign_in_code(std::string_view given, const Options& options, double now) {
  const auto expiry = parse_unsigned(given.substr(0, given.find('.'))).value_or(0);
  return !options.token.empty() && static_cast<double>(expiry) > now &&
         is_same_secret(given, server::sign_in_code(options.token, expiry));
}

Access access_of(const http::Request& http_request, const Options& options, double now) {
  if (has_bearer_token(http_request, options)) return {true, true};
  const auto session = options.token.empty() ? "" : session_of(http_request, options, now);
  if (session.empty()) return {};
  auto key = signature(options, "form", session);
  const bool is_own_form =
      is_same_secret(lookup(http::parse_form(http_request.body), kFormKey), key);
  return {true, is_own_form, std::move(key)};
}

std::string signing_in_cookie(const http::Request& http_request, const Options& options,
                              double now) {
  const auto session = cat(static_cast<std::size_t>(now) + kSessionSeconds, '.', random_token());
  const bool is_secure = lookup(http_request.headers, "origin").starts_with("https://");
  return cat(cookie_name(options), '=', session, '.', signature(options, "session", session),
             "; Path=/; Max-Age=", kSessionSeconds, "; HttpOnly; SameSite=Strict",
             is_secure ? "; Secure" : "");
}

std::string signing_out_cookie(const Options& options) {
  return cookie_name(options) + "=; Path=/; Max-Age=0; HttpOnly; SameSite=Strict";
}

}  // namespace heddle::dashboard
