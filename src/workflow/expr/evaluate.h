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
  /// The unknown part of the expression, such as "needs.setup.outputs.label".
  std::string subject;
};

/// GitHub lets an expression in a workflow use 10 MiB, and one on its own 1 MiB, at two bytes for
/// each character.
constexpr std::size_t kMaxTextInWorkflow = std::size_t{5} << 20U;
constexpr std::size_t kMaxTextAlone = std::size_t{1} << 19U;

/// What an expression can see.
struct Bindings {
  /// Returns a context by its name in lower case. It is called only for contexts that are used.
  std::function<Value(std::string_view name)> context;
  /// Calls the status functions and `hashfiles`, whose results depend on the run.
  std::function<Value(std::string_view name, const Array& arguments)> call;
  /// How much text the functions of one expression may hold at once.
  std::size_t max_text = kMaxTextInWorkflow;

  /// Whether values may be unknown. Looking for them costs time, so only a plan sets it.
  bool partial = false;

  /// Returns bindings to the properties of `contexts`.
  [[nodiscard]] static Bindings of(Value contexts);
};

struct Evaluation {
  Value value;
  /// The part that needs an unknown value, if one does.
  const Expression* unknown = nullptr;
};
[[nodiscard]] Evaluation try_evaluate(const Expression& expression, const Bindings& bindings);

/// Like `try_evaluate`, but throws `NotKnownYet` if the expression needs an unknown value.
[[nodiscard]] Value evaluate(const Expression& expression, const Bindings& bindings);

}  // namespace heddle::expr
