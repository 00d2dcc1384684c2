#pragma once

#include "support/base/text.h"

namespace heddle::cli {

/// `heddle run` and `heddle plan`, which take the same flags.
int run_or_plan(Strings arguments, bool plan);

/// `heddle check`.
int check(Strings arguments);

}  // namespace heddle::cli
