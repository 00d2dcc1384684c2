#pragma once

#include <string>
#include <string_view>

#include "support/base/text.h"

namespace heddle::hosts {

/// Returns a random name such as "heddle-3fa9c1d2e4b5".
[[nodiscard]] std::string new_instance_name();

/// Returns the words in `text` that have the form of such a name.
[[nodiscard]] Strings instance_names_in(std::string_view text);

}  // namespace heddle::hosts
