#pragma once

#include <string>

#include "hosts/remote/messages.h"
#include "run/setup/project.h"
#include "support/base/digest.h"
#include "workflow/plan/commands.h"

namespace heddle::run {

/// Completes the specs of one run's jobs with what the scheduler does not know.
struct SpecMaker {
  const Project& project;
  protocol::Sources sources;
  std::string run_folder;
  protocol::Owner owner;
  /// Tells this run from any other, on every host.
  std::string run_token = random_token();

  /// For `heddle shell`, whose one job runs no step.
  struct Revisit {
    protocol::StepSurroundings surroundings;
    /// On its host; empty if the job worked in the working tree.
    std::string workspace;
  };
  std::optional<Revisit> revisit;

  struct Made {
    protocol::JobSpec spec;
    /// For the user, before the job starts.
    Strings notices;
  };

  /// For another host, what depends on that host is left to it. Throws `Error`.
  [[nodiscard]] Made make(const plan::AddJob& job, protocol::JobProgram program,
                          const hosts::Host& host, const plan::Placement& placement) const;
  /// What a remote proxy needs for that job.
  [[nodiscard]] hosts::ProxyRequest assign(const plan::AddJob& job, const protocol::JobSpec& spec,
                                           const hosts::Host& host) const;

  /// One of the job's settings in .github/heddle.yml, with those of the jobs that call it.
  [[nodiscard]] Strings setting(std::string_view name, const plan::AddJob& job) const;
  [[nodiscard]] Strings gpu_steps(const plan::AddJob& job) const;
  [[nodiscard]] std::string artifacts_folder(std::size_t invocation) const;
  /// "acme/kernels, run 3, job test".
  [[nodiscard]] std::string holder(const plan::AddJob& job,
                                   const protocol::JobProgram& program) const;
};

}  // namespace heddle::run
