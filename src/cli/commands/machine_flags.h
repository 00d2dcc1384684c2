#pragma once

#include "support/base/text.h"

namespace heddle::cli {

int gpus(Strings arguments);
int with_lease(Strings arguments);
int doctor(Strings arguments);
int recover(Strings arguments);

}  // namespace heddle::cli
