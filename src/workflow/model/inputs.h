#pragma once

#include <optional>
#include <string>

#include "workflow/expr/evaluate.h"
#include "workflow/model/node.h"

namespace heddle::workflow {

// A `declaration` is what stands under an input's name in `workflow_dispatch` or `workflow_call`.

[[nodiscard]] std::string input_type(const Node& declaration);
/// Returns what the input takes, for messages: "true or false", "one of a, b".
[[nodiscard]] std::string describe_input(const Node& declaration);

/// Returns `value` as the declared type, converting text; or nothing if it does not fit.
[[nodiscard]] std::optional<expr::Value> convert_input(const Node& declaration,
                                                       const expr::Value& value);
/// Returns whether a calling job may pass `value`. Text does not convert to a boolean or number.
[[nodiscard]] bool fits_call_input(const Node& declaration, const expr::Value& value);
/// Returns the input's `default`, or else false, 0 or the empty string. Throws `ExpansionError`.
[[nodiscard]] expr::Value default_input(const Node& declaration, const expr::Bindings& bindings);

}  // namespace heddle::workflow
