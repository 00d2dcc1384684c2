#pragma once

#include "support/base/text.h"

// The commands by which heddle describes itself.
namespace heddle::cli {

int help(Strings arguments);
int completion(Strings arguments);
int settings_schema(Strings arguments);

}  // namespace heddle::cli
