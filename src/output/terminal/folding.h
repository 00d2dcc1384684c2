#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace heddle::output {

/// Breaks lines of more than `width` columns between words. The rest of a line goes on under its
/// last column that starts in the left half. Colours take no room. An indented heddle command
/// stays whole, so that it can be copied; so does everything if `width` is 0.
[[nodiscard]] std::string folded(std::string_view text, std::size_t width);

/// Folds `text` to the width of `fd`, if that is a terminal.
[[nodiscard]] std::string folded_for(int fd, std::string_view text);

/// Prints text that people read, folded to the width of standard output.
void print_folded(std::string_view text);

}  // namespace heddle::output
