#pragma once

#include <string>
#include <string_view>

#include "server/dashboard/dashboard.h"

// Who may look, and who may act. Both need the token, wherever a request comes from: jobs and other
// users reach loopback too.
//
// A browser's cookie is a signed date of expiry, so the server keeps no sessions, and a new token
// ends them all. A browser sends it along with forms from other ports of the same host too, so an
// action also needs a key that only our own pages have.
namespace heddle::dashboard {

struct Access {
  bool may_look = false;
  bool may_act = false;
  /// For the field `kFormKey` of each form. Empty unless a browser has signed in.
  std::string form_key;
};

constexpr std::string_view kFormKey = "form-key";

/// `now` is in seconds since 1970.
[[nodiscard]] Access access_of(const http::Request& http_request, const Options& options,
                               double now);

/// In constant time.
[[nodiscard]] bool is_the_token(std::string_view given, const Options& options);

/// Whether it is the code of a link that the server has printed, and has not expired.
[[nodiscard]] bool is_sign_in_code(std::string_view given, const Options& options, double now);

/// Values for `Set-Cookie`.
[[nodiscard]] std::string signing_in_cookie(const http::Request& http_request,
                                            const Options& options, double now);
[[nodiscard]] std::string signing_out_cookie(const Options& options);

}  // namespace heddle::dashboard
