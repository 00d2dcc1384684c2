#pragma once

#include <cstddef>
#include <functional>
#include <string_view>

#include "support/base/error.h"
#include "workflow/expr/syntax.h"
#include "workflow/expr/value.h"

namespace heddle::expr {

class EvaluationError : public Error {
 public:
  using Error::Error;
};

/// An expression needs a `Value::unknown`. This is no `Error`: nothing is wrong.
struct NotKnownYet {
  /// Such as "needs.setup.outputs.label".
  std::string subject;
};

/// GitHub lets an expression in a workflow use 10 MiB, and one on its own 1 MiB, at two bytes for
/// each character.
constexpr std::size_t kMaxTextInWorkflow = std::size_t{5} << 20U;
constexpr std::size_t kMaxTextAlone = std::size_t{1} << 19U;

/// What an expression can see.
struct Bindings {
  /// A context by its name in lower case. Asked only for those that the expression uses.
  std::function<Value(std::string_view name)> context;
  /// The status functions and `hashfiles`, whose answers depend on the run.
  std::function<Value(std::string_view name, const Array& arguments)> call;
  /// How much text the functions of one expression may hold at once.
  std::size_t max_text = kMaxTextInWorkflow;

  /// Whether values may be unknown. Looking for them costs time, so only a plan sets it.
  bool partial = false;

  /// Bindings to the properties of `contexts`.
  [[nodiscard]] static Bindings of(Value contexts);
};

struct Evaluation {
  Value value;
  /// The part that needs an unknown value, if one does.
  const Expression* unknown = nullptr;
};
[[nodiscard]] Evaluation try_evaluate(const Expression& expression, const Bindings& bindings);

/// Throws `NotKnownYet` instead.
[[nodiscard]] Value evaluate(const Expression& expression, const Bindings& bindings);

}  // namespace heddle::expr
