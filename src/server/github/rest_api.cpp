#include "server/github/rest_api.h"

#include <algorithm>

#include "support/base/clock.h"
#include "support/base/units.h"
#include "support/http/url.h"
#include "workflow/expr/json.h"

namespace heddle::server {
namespace {

constexpr double kCommandSeconds = 30;
/// The wait that GitHub asks for after a secondary rate limit that names no time.
constexpr double kUsualLimitSeconds = 60;
constexpr double kLongestLimitSeconds = 3600;
constexpr int kMostRedirects = 5;

std::string resolve_token(const config::SecretSource& source) {
  std::string token(trim(source.resolve([](const Command& command) {
    return capture_within(command, kCommandSeconds).value_or(Captured{124});
  })));
  if (!std::ranges::all_of(token, [](char c) { return c > ' ' && c <= '~'; }))
    throw InvalidInput(cat(source.origin,
                           ": this token has a space, a second line or a character that is not "
                           "ASCII; give the token alone"));
  return token;
}

/// Returns where the response to `url` redirects. The result is empty if there is no redirect, or
/// if the token would go to another server.
std::string redirect_within_server(const http::ClientResponse& response, const std::string& url) {
  if (!among(cat(response.status), "301 302 307 308")) return {};
  auto location = lookup(response.headers, "location");
  if (location.starts_with('/') && !location.starts_with("//"))
    location.insert(0, url.substr(0, url.find('/', url.find("://") + 3)));
  const auto from = http::Url::parse(url);
  const auto to = http::Url::parse(location);
  return from && to && from->secure == to->secure && from->host_and_port() == to->host_and_port()
             ? location
             : "";
}

}  // namespace

Token::Token(std::optional<config::SecretSource> source) : source_(std::move(source)) {
  if (!source_) return;
  value_ = resolve_token(*source_);
  if (value_.empty()) throw InvalidInput(source_->origin + ": this token is empty");
}

std::string Token::value() const {
  const std::scoped_lock lock(mutex_);
  return value_;
}

void Token::refresh() {
  if (!source_ || source_->kind == "env") return;
  try {
    auto fresh = resolve_token(*source_);
    const std::scoped_lock lock(mutex_);
    if (!fresh.empty()) value_ = std::move(fresh);
  } catch (const Error&) {
    return;  // if the old one has expired, its refusal is reported
  }
}

http::ClientResponse call_api(const std::string& url, const std::string& token, std::string body,
                              const http::StopCheck& check_for_stop) {
  http::ClientRequest request{body.empty() ? "GET" : "POST",
                              url,
                              {{"Accept", "application/vnd.github+json"}, {"User-Agent", "heddle"}},
                              std::move(body)};
  if (!token.empty()) request.headers["Authorization"] = "Bearer " + token;
  if (!request.body.empty()) request.headers["Content-Type"] = "application/json";
  for (int redirects = 0;; ++redirects) {
    auto response = http::send(request, inherited_environment(), check_for_stop);
    request.url = redirect_within_server(response, request.url);
    if (request.url.empty() || redirects == kMostRedirects) return response;
  }
}

double seconds_to_hold_off(const http::ClientResponse& response) {
  const auto header = [&](std::string_view name) {
    return parse_unsigned(lookup(response.headers, name));
  };
  const bool is_spent = header("x-ratelimit-remaining") == 0U;
  const auto retry_after = header("retry-after");
  const bool is_limit =
      response.status == 429 ||
      (response.status == 403 &&
       (is_spent || retry_after || contains(ascii_lower(response.body), "rate limit")));
  if (!is_limit && response.status < 500 && response.status != 408) return -1;
  double seconds = is_limit ? kUsualLimitSeconds : 0;
  if (const auto reset = header("x-ratelimit-reset"); is_spent && reset)
    seconds = static_cast<double>(*reset) - wall_time();
  if (retry_after) seconds = static_cast<double>(*retry_after);
  return std::clamp(seconds, 0.0, kLongestLimitSeconds);
}

std::string describe_answer(const http::ClientResponse& response) {
  if (response.status / 100 == 3) {
    const auto to = http::Url::parse(lookup(response.headers, "location"));
    return cat(response.status, ", a redirect", to ? " to " + printable(to->host_header()) : "",
               " that heddle does not follow; see that github-api and the repository's name are "
               "the present ones");
  }
  std::string message;
  try {
    const auto body = expr::parse_json(response.body, expr::JsonDialect::standard);
    message = body["message"].string();
    for (const auto& error : body["errors"].array()) message += ", " + error["message"].string();
  } catch (const Error&) {
    message.clear();  // a proxy's page
  }
  return cat(response.status, message.empty() ? "" : ": ", printable(message.substr(0, 300)));
}

}  // namespace heddle::server
