#pragma once

#include <string>
#include <string_view>

namespace heddle::server {

/// Returns the HMAC-SHA256 of `text`, in hexadecimal.
[[nodiscard]] std::string sign(std::string_view key, std::string_view text);

/// Returns a code that signs a browser in until `expiry` (seconds since 1970), so that a link does
/// not have to hold the token.
[[nodiscard]] std::string sign_in_code(std::string_view token, std::size_t expiry);

}  // namespace heddle::server
