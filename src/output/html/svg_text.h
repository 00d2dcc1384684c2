#pragma once

#include <string_view>

#include "support/base/text.h"

// SVG does not wrap text, and the server knows no font, so widths are estimates. They are in pixels
// for a font of 13, and suit a wide one.
namespace heddle::output {

[[nodiscard]] double text_width(std::string_view text);

/// Lines that together are `text`, each of them no wider than `width`. A line ends after a space,
/// or else after other punctuation, if it has any. There is always at least one.
[[nodiscard]] Strings wrap_text(std::string_view text, double width);

}  // namespace heddle::output
