#pragma once

#include <map>
#include <string>
#include <vector>

#include "support/base/text.h"
#include "workflow/expr/value.h"

namespace heddle::plan {

/// From `--matrix`: for a key in lower case, the values whose legs are kept.
using MatrixFilter = std::map<std::string, Strings>;

/// Whether the leg with those values is kept. A key that the leg lacks does not count against it.
[[nodiscard]] bool passes(const MatrixFilter& filter, const expr::Value& leg);

/// A message for each value of the filter that no kept leg among `legs` has. A leg whose values
/// are unknown counts as having none.
[[nodiscard]] Strings describe_misfits(const MatrixFilter& filter,
                                       const std::vector<expr::Value>& legs);

}  // namespace heddle::plan
