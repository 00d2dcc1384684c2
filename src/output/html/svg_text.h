#pragma once

#include <string_view>

#include "support/base/text.h"

// SVG does not wrap text, and heddle does not know the browser's font, so widths are estimates.
// They are in pixels, for a wide font of size 13.
namespace heddle::output {

[[nodiscard]] double text_width(std::string_view text);

/// Splits `text` into one or more lines that are no wider than `width`. A line ends after a space
/// if it has one, or else after other punctuation if it has any.
[[nodiscard]] Strings wrap_text(std::string_view text, double width);

}  // namespace heddle::output
