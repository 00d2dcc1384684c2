#pragma once

#include <string>
#include <string_view>

#include "support/base/text.h"

namespace heddle::server {

/// HMAC-SHA256, in hexadecimal.
[[nodiscard]] std::string sign(std::string_view key, std::string_view text);

/// Signs a browser in until `expiry` (seconds since 1970), so that a link need not hold the token.
[[nodiscard]] inline std::string sign_in_code(std::string_view token, std::size_t expiry) {
  return cat(expiry, '.', sign(token, cat("sign-in\n", expiry)));
}

}  // namespace heddle::server
