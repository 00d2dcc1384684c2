#pragma once

#include "support/base/text.h"

namespace heddle::cli {

/// `heddle eval`.
int evaluate_expression(Strings arguments);

}  // namespace heddle::cli
