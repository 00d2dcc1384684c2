#pragma once

#include <functional>

#include "run/setup/selection.h"

namespace heddle::run {

class Resumption;

/// The server, as a run that it has started knows it. These are called in the coordinator.
struct ServerHooks {
  /// The run has its folder, and its journal has nothing yet.
  std::function<void(int run, const std::string& folder)> on_numbered;
  /// It has its place in its workflows' concurrency groups.
  std::function<void()> on_begun;
  /// The commit is older than one that has run on its ref, so the run waits its turn in
  /// concurrency groups, and cancels no other member.
  bool is_outdated = false;
};

/// A run that has been decided on.
struct Launch {
  Project& project;
  const TriggerEvent& trigger;
  const std::vector<plan::WorkflowForecast>& decided;
  /// Null unless the run resumes another.
  Resumption* resumption = nullptr;
  /// Null for a run that a person has started.
  const ServerHooks* server_hooks = nullptr;
};

/// Runs it to its end, and returns its exit code, as `run_under_launcher` does in two processes.
int launch(const Launch& order, const protocol::Sources& sources);

}  // namespace heddle::run
