#pragma once

#include <string>
#include <string_view>

namespace heddle::serve {

/// HMAC-SHA256, in hexadecimal.
[[nodiscard]] std::string sign(std::string_view key, std::string_view text);

/// The time that it takes tells nothing of `expected`, not even its length.
[[nodiscard]] bool is_same_secret(std::string_view given, std::string_view expected);

}  // namespace heddle::serve
