#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "workflow/expr/evaluate.h"
#include "workflow/expr/syntax.h"

namespace heddle::expr {

[[nodiscard]] inline bool has_expression(std::string_view text) {
  return contains(text, "${{");
}

/// Parses text with `${{ }}` in it. Text that is one expression and nothing else has that
/// expression's value; any other is a string. Offsets count from the start of `text`.
class Template {
 public:
  explicit Template(std::string_view text);

  /// Returns the expressions, and the text between them as literals.
  [[nodiscard]] const std::vector<Expression>& parts() const { return parts_; }
  [[nodiscard]] bool is_single_expression() const { return parts_.size() == 1; }
  [[nodiscard]] Value evaluate(const Bindings& bindings) const;

 private:
  std::vector<Expression> parts_;
};

/// The value of an `if` key, which needs no `${{ }}`. Unless it calls a status function, it holds
/// only when `success()` does too.
class Condition {
 public:
  explicit Condition(std::string_view text);

  /// Returns the expression without the implied `success()`. Offsets count from the text's start.
  [[nodiscard]] const Expression& expression() const { return expression_; }
  [[nodiscard]] bool implies_success() const { return implies_success_; }
  [[nodiscard]] bool holds(const Bindings& bindings) const;

 private:
  Expression expression_;
  bool implies_success_ = true;
};

}  // namespace heddle::expr
