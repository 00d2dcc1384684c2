#pragma once

#include <string>
#include <string_view>

namespace heddle::serve {

/// HMAC-SHA256, in hexadecimal.
[[nodiscard]] std::string sign(std::string_view key, std::string_view text);

}  // namespace heddle::serve
