#pragma once

#include <optional>
#include <string>

#include "support/base/error.h"
#include "support/os/environment.h"
#include "workflow/expr/evaluate.h"
#include "workflow/model/node.h"

namespace heddle::workflow {

/// A value that is valid as written turned out wrong once its expressions were evaluated.
class ExpansionError : public Error {
 public:
  ExpansionError(Position position, const std::string& message)
      : Error(message), position(position) {}

  /// Returns "file:line:col: message".
  [[nodiscard]] std::string in(std::string_view file) const;

  Position position;
};

/// Evaluates the expressions in `node`. An absent node is null.
[[nodiscard]] expr::Value expand(const Node& node, const expr::Bindings& bindings);

/// The next four functions also require a kind of value. Errors never quote a value (a secret).
[[nodiscard]] std::string expand_string(const Node& node, const expr::Bindings& bindings);
[[nodiscard]] bool expand_boolean(const Node& node, const expr::Bindings& bindings);
/// Returns seconds for a positive number of minutes; nothing if the key is absent or sets no limit.
[[nodiscard]] std::optional<double> expand_minutes(const Node& node,
                                                   const expr::Bindings& bindings);
[[nodiscard]] StringMap expand_string_map(const Node& node, const expr::Bindings& bindings);

/// Evaluates an `if` key; an absent one is `success()`.
[[nodiscard]] bool condition_holds(const Node& node, const expr::Bindings& bindings);

}  // namespace heddle::workflow
