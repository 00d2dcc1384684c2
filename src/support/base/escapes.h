#pragma once

#include <string>
#include <string_view>

// Escape sequences and control characters in what programs print.
namespace heddle {

/// Whether `text` has a control character other than a tab or a line feed. This is fast.
[[nodiscard]] bool has_controls(std::string_view text);

/// The bytes of the control character or escape sequence that `text`, which is not empty, starts
/// with; 0 if it starts with neither.
[[nodiscard]] std::size_t hidden_length(std::string_view text);

/// `text` without control characters and the sequences that they begin, so that it cannot steer a
/// terminal.
[[nodiscard]] std::string plain_text(std::string_view text);

/// The same, but the sequences that only set colours and weight stay. They end with their line.
[[nodiscard]] std::string coloured_text(std::string_view text);

}  // namespace heddle
