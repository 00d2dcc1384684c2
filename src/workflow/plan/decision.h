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

/// Whether `expression` is truthy. A clause that needs an unknown value leaves the whole unknown
/// only if no other clause settles it. Throws what evaluating it would throw.
[[nodiscard]] Decision decide(const expr::Expression& expression, const expr::Bindings& bindings);

/// The same without the reason, which costs more than the verdict.
[[nodiscard]] Truth judge(const expr::Expression& expression, const expr::Bindings& bindings);

/// "needs.a.outputs.b is known only at run time".
[[nodiscard]] std::string explain(const expr::NotKnownYet& unknown);

}  // namespace heddle::plan
