#pragma once

#include <string>

#include "workflow/expr/evaluate.h"
#include "workflow/model/workflow.h"
#include "workflow/plan/commands.h"

namespace heddle::plan {

/// Evaluates the keys of a job that GitHub's service evaluates, for one matrix leg. Methods throw
/// `ExpansionError`, and in a plan `NotKnownYet`.
class LegSetup {
 public:
  /// `contexts` has `github`, `inputs`, `vars`, `secrets`, `needs`, `strategy` and `matrix`.
  LegSetup(const workflow::Workflow& workflow, const workflow::Job& job, expr::Value contexts,
           bool partial);

  /// Does not throw. `name_parts` are the leg's values.
  [[nodiscard]] std::string name(const Strings& name_parts) const;

  /// For a job with steps.
  [[nodiscard]] Strings labels() const;
  [[nodiscard]] Demand demand() const;
  [[nodiscard]] bool tolerates_failure() const;
  /// The name of its environment. Empty if it has none, or in a plan if that is not known yet.
  [[nodiscard]] std::string environment() const;
  /// Once this has passed, `program` does not throw.
  void check_timeouts() const;
  [[nodiscard]] protocol::JobProgram program() const;

  /// For a job that calls a workflow: that workflow's contexts. A value that is not known yet
  /// stays unknown in them. As on GitHub, the inputs of a dispatch show through those of a call.
  [[nodiscard]] expr::Value call_inputs(const expr::Value& of_dispatch) const;
  [[nodiscard]] expr::Value call_secrets() const;

 private:
  [[nodiscard]] std::string container_options() const;
  [[nodiscard]] double seconds(std::string_view key, double fallback) const;

  const workflow::Workflow& workflow_;
  const workflow::Job& job_;
  expr::Value contexts_;
  expr::Bindings bindings_;
};

/// A job's contexts with those `secrets`, and with the `github.token` that is among them.
[[nodiscard]] expr::Value with_secrets(const expr::Value& contexts, const expr::Value& secrets);

/// Nothing if the key is absent or gives no group. Throws `ExpansionError`.
[[nodiscard]] std::optional<Concurrency> read_concurrency(const workflow::Node& key,
                                                          const expr::Value& contexts);

/// The result of `evaluate`, or an unknown value if it needs one.
[[nodiscard]] expr::Value value_or_unknown(const auto& evaluate) {
  try {
    return evaluate();
  } catch (const expr::NotKnownYet&) {
    return expr::Value::unknown();
  }
}

}  // namespace heddle::plan
