#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "store/records.h"

namespace heddle::report {

struct StepRow {
  protocol::StepStarted started;
  std::optional<protocol::StepFinished> finished;
  /// One for each GPU that it held.
  std::vector<protocol::GpuUsage> usage;
  /// Its part of the job's log.
  std::size_t log_begin = 0;
  std::size_t log_end = 0;
};

struct JobRow {
  store::JobAdded added;
  /// Its name, after its workflow's if the run has several.
  std::string title;
  std::string host;
  double start_time = 0;
  double seconds = 0;
  std::vector<StepRow> steps;
  std::vector<protocol::StepLeftOut> left_out;
  /// Of `seconds`, the part spent waiting for a slot or GPUs.
  double waited = 0;
  std::optional<protocol::GpusLeased> lease;
  double gpu_seconds = 0;
  std::vector<protocol::GpuQuarantined> quarantined;
  protocol::JobFinished finished;
  std::optional<store::JobConcluded> concluded;

  /// "success", "failure", "timed out", "cancelled", "skipped", "no host" or "running".
  [[nodiscard]] std::string_view status() const;
};

/// The state of a run, built from its journal's records alone.
struct RunView {
  store::RunStarted started;
  double start_time = 0;
  double seconds = 0;
  std::map<int, JobRow> jobs;
  bool cancelled = false;

  void apply(const store::Record& record);

  /// "cancelled", "failure", "incomplete" or "success": the first that applies.
  [[nodiscard]] std::string_view conclusion() const;
};

}  // namespace heddle::report
