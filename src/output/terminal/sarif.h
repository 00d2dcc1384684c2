#pragma once

#include <string>
#include <string_view>

#include "workflow/expr/value.h"

// SARIF 2.1.0, as `check` and `report` write it.
namespace heddle::output {

/// A `line` or `column` of 0 is not known.
[[nodiscard]] expr::Object sarif_location(std::string_view file, int line, int column);

/// Returns a log with one SARIF run, which also has the members of `more`.
[[nodiscard]] std::string sarif_log(std::string_view version, expr::Array rules,
                                    expr::Array results, const expr::Object& more = {});

}  // namespace heddle::output
