#pragma once

#include "base/text.h"

namespace heddle::cli {

/// `heddle serve`.
int serve_repositories(Strings arguments);

}  // namespace heddle::cli
