#pragma once

#include "base/text.h"

namespace heddle::cli {

/// `heddle eval`. It reads its own arguments, because an expression such as `-1` is no flag.
int evaluate_expression(Strings arguments);

}  // namespace heddle::cli
