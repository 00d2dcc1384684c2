#pragma once

#include <string>
#include <vector>

#include "server/dashboard/dashboard.h"
#include "workflow/expr/value.h"

// This machine's GPUs, and what has been rented from it. Any thread may ask.
namespace heddle::dashboard {

struct GpuSurvey {
  /// As `heddle gpus --json` prints it.
  expr::Value gpus;
  /// Why there is no list; empty if there is one.
  std::string failure;
  /// What the command has warned of, such as a driver that does not match its library.
  Strings warnings;
};

/// It may be a few seconds old, and a failure half a minute.
[[nodiscard]] GpuSurvey survey_gpus(const Options& options);

struct LiveInstance {
  std::string name;
  std::string provider;
  std::string profile;
  /// The job that asked for it.
  std::string holder;
  /// In seconds since 1970, and the seconds after that when it is stopped in any case.
  double since = 0;
  double ttl = 0;
  /// Otherwise its run has died or could not stop it.
  bool is_in_use = false;
  /// Why its record cannot be read; empty if it can.
  std::string damage;
};

/// The oldest first. A record on the ledger that cannot be read may be one, and so counts.
[[nodiscard]] std::vector<LiveInstance> live_instances();

}  // namespace heddle::dashboard
