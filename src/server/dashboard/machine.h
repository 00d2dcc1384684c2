#pragma once

#include <string>
#include <vector>

#include "server/dashboard/dashboard.h"
#include "workflow/expr/value.h"

// This machine's GPUs, and what has been rented from it. Any thread may call these functions.
namespace heddle::dashboard {

struct GpuSurvey {
  /// The list as `heddle gpus --json` prints it.
  expr::Value gpus;
  /// Why there is no list; empty if there is one.
  std::string failure;
  /// What the command has warned of, such as a driver that does not match its library.
  Strings warnings;
};

/// The result is cached for a few seconds, or for half a minute after a failure.
[[nodiscard]] GpuSurvey survey_gpus(const Options& options);

struct LiveInstance {
  std::string name;
  std::string provider;
  std::string profile;
  /// The job that asked for the instance.
  std::string holder;
  /// When the instance started, in seconds since 1970; and after how many seconds it is stopped in
  /// any case.
  double since = 0;
  double ttl = 0;
  /// This is false if the instance's run has died or could not stop it.
  bool is_in_use = false;
  /// Why its record cannot be read; empty if it can.
  std::string damage;
};

/// Returns the oldest instance first. An unreadable ledger record may be an instance, and so
/// counts.
[[nodiscard]] std::vector<LiveInstance> live_instances();

}  // namespace heddle::dashboard
