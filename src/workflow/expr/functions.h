#pragma once

#include <cstddef>
#include <functional>
#include <string_view>

#include "workflow/expr/value.h"

namespace heddle::expr {

/// Evaluated on demand, since GitHub does not evaluate an argument that a function does not use.
struct Arguments {
  std::size_t count;
  std::function<Value(std::size_t)> get;
};

/// Throws `EvaluationError` beyond the limit.
void check_length(std::size_t length, std::size_t max_text);

/// The functions whose value depends on their arguments alone. `name` is in lower case.
[[nodiscard]] Value call_pure_function(std::string_view name, const Arguments& arguments,
                                       std::size_t max_text);

}  // namespace heddle::expr
