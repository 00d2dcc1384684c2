#pragma once

#include <string_view>

#include "output/export/markup.h"

namespace heddle::output {

/// Writes `html` anew from a list of tags and attributes that can run nothing and load nothing.
/// Any other tag becomes text, and an image its description. Every tag that is opened is closed.
[[nodiscard]] Markup sanitized_html(std::string_view html);

}  // namespace heddle::output
