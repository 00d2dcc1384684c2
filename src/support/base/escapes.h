#pragma once

#include <string>
#include <string_view>

// Escape sequences and control characters in what programs print.
namespace heddle {

/// Returns quickly whether `text` has a control character other than a tab or a line feed.
[[nodiscard]] bool has_controls(std::string_view text);

/// Returns the length in bytes of the control character or escape sequence that `text` starts with,
/// or 0 if it starts with neither. `text` must not be empty.
[[nodiscard]] std::size_t hidden_length(std::string_view text);

/// Returns `text` without control characters and escapes, so it cannot steer a terminal.
[[nodiscard]] std::string plain_text(std::string_view text);

/// Like `plain_text`, but keeps colours and weight, and resets them at the end of each line.
[[nodiscard]] std::string coloured_text(std::string_view text);

}  // namespace heddle
