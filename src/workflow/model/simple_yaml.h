#pragma once

#include <string_view>

#include "workflow/model/node.h"

namespace heddle::workflow {

/// A shortcut past libyaml, which would be half the cost of `heddle check`. It reads the forms that
/// most workflows keep to: ASCII text without anchors, tags or escapes, whose quotes and brackets
/// close on their own line. For anything else, and for anything wrong, the result is absent and
/// libyaml decides. Otherwise the tree is the one that libyaml gives.
[[nodiscard]] Node read_simple_yaml(std::string_view text);

}  // namespace heddle::workflow
