#pragma once

#include <vector>

#include "results/format/line_reader.h"

namespace heddle::results {

/// Every text format that heddle reads. A new format is added to this list.
[[nodiscard]] std::vector<TextFormat> text_formats();

}  // namespace heddle::results
