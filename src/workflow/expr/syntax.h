#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "support/base/error.h"
#include "support/base/text.h"
#include "workflow/expr/value.h"

namespace heddle::expr {

/// GitHub's limits.
constexpr std::size_t kMaxExpressionLength = 21'000;
constexpr int kMaxExpressionDepth = 50;

class SyntaxError : public Error {
 public:
  SyntaxError(const std::string& message, std::size_t offset, std::string hint = {})
      : Error(message), offset(offset), hint(std::move(hint)) {}
  /// Bytes from the start of the parsed text.
  std::size_t offset;
  std::string hint;
};

struct Expression {
  enum class Kind : std::uint8_t {
    literal,
    context,
    call,
    /// `a.b` and `a['b']` alike.
    index,
    /// `a.*`.
    wildcard,
    negation,
    /// `&&` and `||`, with two or more operands.
    all_of,
    any_of,
    equal,
    not_equal,
    less,
    less_or_equal,
    greater,
    greater_or_equal,
  };

  Kind kind = Kind::literal;
  Value value;
  /// The name of a context or function, in lower case.
  std::string name;
  std::vector<Expression> operands;
  /// The bytes of the source that this node covers.
  std::size_t begin = 0;
  std::size_t end = 0;
  int depth = 1;
};

/// Parses the text that stands between `${{` and `}}`. Blank text is null. Names are not checked.
/// Offsets count from `origin`.
[[nodiscard]] Expression parse_expression(std::string_view text, std::size_t origin = 0);

/// Returns the expression as text, on one line.
[[nodiscard]] std::string to_text(const Expression& expression);

/// Calls `visitor` for every node, parents first.
void walk(const Expression& expression, const std::function<void(const Expression&)>& visitor);

/// What an expression may use at one place of a workflow.
struct Vocabulary {
  Strings contexts;
  bool status_functions = false;
  /// A job's `success()` and `failure()` take job ids; a step's take nothing.
  bool status_arguments = false;
  bool hash_files = false;
};

/// Throws for a context or function that `allowed` lacks, and for a wrong number of arguments.
void check_names(const Expression& expression, const Vocabulary& allowed);

/// Returns a function's usual spelling, such as "fromJSON" for "fromjson".
[[nodiscard]] std::string_view spell_function(std::string_view name);
[[nodiscard]] bool is_status_function(std::string_view name);

}  // namespace heddle::expr
