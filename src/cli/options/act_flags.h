#pragma once

#include "support/base/text.h"

namespace heddle::cli {

/// Removes the flags of act, and of heddle, that have no meaning here, and returns one line about
/// each. Throws `InvalidInput` for one whose absence would change what the command does.
[[nodiscard]] Strings drop_ignored_flags(Strings& arguments);

}  // namespace heddle::cli
