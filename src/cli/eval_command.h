#pragma once

#include "base/text.h"

namespace heddle::cli {

/// `heddle eval`.
int evaluate_expression(Strings arguments);

}  // namespace heddle::cli
