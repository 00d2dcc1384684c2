#pragma once

#include <map>
#include <string>
#include <vector>

#include "support/base/text.h"
#include "workflow/expr/value.h"

namespace heddle::plan {

/// The filter of `--matrix`: for each key, in lower case, the values whose legs are kept.
using MatrixFilter = std::map<std::string, Strings>;

/// Whether the filter keeps a leg with the values `leg`. A key that the leg lacks is ignored.
[[nodiscard]] bool passes(const MatrixFilter& filter, const expr::Value& leg);

/// Returns a message for each value of the filter that no kept leg among `legs` has. A leg whose
/// values are unknown counts as having none.
[[nodiscard]] Strings describe_misfits(const MatrixFilter& filter,
                                       const std::vector<expr::Value>& legs);

}  // namespace heddle::plan
