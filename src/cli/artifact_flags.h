#pragma once

#include "base/text.h"

namespace heddle::cli {

int artifacts(Strings arguments);

}  // namespace heddle::cli
