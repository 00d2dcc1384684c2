#pragma once

#include "support/base/text.h"

namespace heddle::cli {

/// `heddle serve`.
int serve_repositories(Strings arguments);

}  // namespace heddle::cli
