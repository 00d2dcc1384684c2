#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "workflow/expr/evaluate.h"
#include "workflow/model/node.h"

namespace heddle::workflow {

constexpr std::size_t kMaxMatrixLegs = 256;
/// The most jobs in a workflow with its calls, or in one run. Calls would multiply without bound.
constexpr std::size_t kMaxJobs = 20'000;

struct MatrixLeg {
  /// The `matrix` context: null for a job without one.
  expr::Value values;
  /// What GitHub puts in brackets after the job's name.
  Strings name_parts;
};

struct Strategy {
  bool fail_fast = true;
  std::optional<std::size_t> max_parallel;
  /// There is always at least one leg.
  std::vector<MatrixLeg> legs;
};

/// Evaluates a job's `strategy`, which may be absent. Throws `ExpansionError`.
[[nodiscard]] Strategy expand_strategy(const Node& strategy, const expr::Bindings& bindings);

}  // namespace heddle::workflow
