#pragma once

#include <string>
#include <string_view>

namespace heddle::output {

/// Appends the lines at the start of `text` to `out`, each behind `prefix`, and returns the rest:
/// from the first line that is unfinished or starts with `#`, or once `out` is past `enough`.
[[nodiscard]] std::string_view append_prefixed(std::string& out, std::string_view prefix,
                                               std::string_view text, std::size_t enough);

}  // namespace heddle::output
