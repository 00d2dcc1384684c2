#pragma once

#include <functional>

#include "run/setup/selection.h"

namespace heddle::run {

class Resumption;

/// What the server wants to know about a run that it has started. The coordinator calls these.
struct ServerHooks {
  /// Called when the run has its folder, and its journal is still empty.
  std::function<void(int run, const std::string& folder)> on_numbered;
  /// Called when the run has its places in its workflows' concurrency groups.
  std::function<void()> on_begun;
  /// The commit is older than one that has run on its ref, so the run waits its turn in
  /// concurrency groups, and cancels no other member.
  bool is_outdated = false;
};

/// A run whose event and workflows have been decided.
struct DecidedRun {
  Project& project;
  const TriggerEvent& trigger;
  const std::vector<plan::WorkflowForecast>& decided;
  /// This is null unless the run resumes another.
  Resumption* resumption = nullptr;
  /// This is null for a run that a person has started.
  const ServerHooks* server_hooks = nullptr;
};

/// Carries out the run, and returns its exit code, as `run_under_launcher` does in two processes.
int launch(const DecidedRun& run, const protocol::Sources& sources);

}  // namespace heddle::run
