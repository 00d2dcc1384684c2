#pragma once

#include <string>

#include "workflow/expr/value.h"

namespace heddle::job {

/// GitHub's `hashFiles`: the SHA-256 of the digests of the matching files under `workspace`, or an
/// empty string if there are none.
[[nodiscard]] std::string hash_files(const expr::Array& arguments, const std::string& workspace);

}  // namespace heddle::job
