#pragma once

#include <string>
#include <string_view>

#include "server/dashboard/dashboard.h"

// Decides who may read and who may act. Both need the token, wherever a request comes from: jobs
// and other users reach loopback too.
//
// A browser's cookie is a signed date of expiry, so the server keeps no sessions, and a new token
// ends all sessions. A browser sends the cookie along with forms from other ports of the same host
// too, so an action also needs a key that only our own pages have.
namespace heddle::dashboard {

struct Access {
  bool may_read = false;
  bool may_act = false;
  /// The value for the field `kFormKey` of each form. It is empty unless a browser has signed in.
  std::string form_key;
};

constexpr std::string_view kFormKey = "form-key";

/// `now` is in seconds since 1970.
[[nodiscard]] Access access_of(const http::Request& http_request, const Options& options,
                               double now);

/// Compares in constant time.
[[nodiscard]] bool is_the_token(std::string_view given, const Options& options);

/// Returns whether `given` is the unexpired code of a link that the server has printed.
[[nodiscard]] bool is_sign_in_code(std::string_view given, const Options& options, double now);

/// `signing_in_cookie` and `signing_out_cookie` return values for `Set-Cookie`.
[[nodiscard]] std::string signing_in_cookie(const http::Request& http_request,
                                            const Options& options, double now);
[[nodiscard]] std::string signing_out_cookie(const Options& options);

}  // namespace heddle::dashboard
