#pragma once

#include <cstdint>
#include <string>

#include "workflow/expr/template.h"

namespace heddle::plan {

enum class Truth : std::uint8_t { no, yes, unknown };

struct Decision {
  Truth truth = Truth::yes;
  /// The clause that decided, with its values: "github.event.pull_request.draft is true".
  std::string reason;
};

/// Decides whether `expression` is truthy. A clause that needs an unknown value makes the result
/// unknown only if no other clause settles it. Throws what evaluating the expression would throw.
[[nodiscard]] Decision decide(const expr::Expression& expression, const expr::Bindings& bindings);

/// Works like `decide`, but skips the reason, which costs more than the verdict.
[[nodiscard]] Truth judge(const expr::Expression& expression, const expr::Bindings& bindings);

/// Returns a phrase such as "needs.a.outputs.b is known only at run time".
[[nodiscard]] std::string explain(const expr::NotKnownYet& unknown);

}  // namespace heddle::plan
