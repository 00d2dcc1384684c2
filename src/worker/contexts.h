#pragma once

#include <memory>
#include <string>

#include "expr/evaluate.h"
#include "protocol/job_spec.h"
#include "worker/effects.h"
#include "worker/scope.h"
#include "worker/workspace.h"

namespace heddle::worker {

class GpuWindow;

/// What a step sees: the contexts of its expressions and the variables of its process.
class Contexts {
 public:
  /// Writes the files at `GITHUB_EVENT_PATH` and `CTEST_RESOURCE_SPEC_FILE`.
  Contexts(const protocol::JobSpec& spec, const Workspace& workspace, const JobEffects& effects,
           const GpuWindow& gpus);

  /// Its status is the job's.
  [[nodiscard]] const std::shared_ptr<Scope>& job_scope() const { return job_scope_; }
  /// The view from outside any step.
  [[nodiscard]] StepView job_view() const { return {job_scope_, {}, {}}; }
  [[nodiscard]] bool debug() const { return debug_; }

  /// The bindings refer to `view`, and follow its changes.
  [[nodiscard]] expr::Bindings bindings(const StepView& view) const;
  [[nodiscard]] expr::Value github(const StepView& view) const;

  [[nodiscard]] StringMap environment(const StepView& view) const;
  /// The worker's own `PATH`, where the tools that stand for the runner's are found.
  [[nodiscard]] std::string host_path() const { return lookup(inherited_, "PATH"); }
  /// `base` with the folders of `GITHUB_PATH` in front.
  [[nodiscard]] std::string extended_path(const std::string& base) const;

 private:
  [[nodiscard]] expr::Value env_context(const StepView& view) const;
  [[nodiscard]] expr::Value context(std::string_view name, const StepView& view) const;

  const protocol::JobSpec& spec_;
  const JobEffects& effects_;
  const GpuWindow& gpus_;
  std::shared_ptr<Scope> job_scope_ = std::make_shared<Scope>();
  bool debug_;
  expr::Object github_;
  expr::Value runner_;
  StringMap inherited_;
  /// The `GITHUB_*` and `RUNNER_*` variables that no workflow can override.
  StringMap fixed_;
};

}  // namespace heddle::worker
