#pragma once

#include <string_view>

#include "output/export/markup.h"

namespace heddle::output {

/// Rewrites `html` with only the tags and attributes that can run nothing and load nothing. Any
/// other tag becomes text, and an image becomes its description. Every opened tag is closed.
[[nodiscard]] Markup sanitized_html(std::string_view html);

}  // namespace heddle::output
