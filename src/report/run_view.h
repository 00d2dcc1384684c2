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
  /// Why its first attempt ended, whose steps are not among `steps`; empty if there was one only.
  std::string retried_after;
  protocol::JobFinished finished;
  std::optional<store::JobConcluded> concluded;

  /// "success", "failure", "timed out", "cancelled", "skipped", "no host" or "running".
  [[nodiscard]] std::string_view status() const;
};

struct InstanceRow {
  store::InstanceStarted started;
  std::string id;
  double start_time = 0;
  /// From `start` until `stop` succeeded, or was given up.
  double seconds = 0;
  std::optional<store::InstanceEnded> ended;

  /// "heddle-3fa9c1d2e4b5 (hyperstack, single-h100)".
  [[nodiscard]] std::string title() const;
  [[nodiscard]] bool is_stopped() const { return ended && ended->failure.empty(); }
};

/// The state of a run, built from its journal's records alone.
struct RunView {
  store::RunStarted started;
  double start_time = 0;
  double seconds = 0;
  std::map<int, JobRow> jobs;
  std::vector<InstanceRow> instances;
  bool cancelled = false;
  /// One was superseded. That cancels the run, unless another failed.
  bool lost_a_job = false;

  void apply(const store::Record& record);

  [[nodiscard]] const InstanceRow* find_instance(std::string_view name) const;
  /// "cancelled", "failure", "incomplete" or "success": the first that applies. An instance that is
  /// left running makes even a cancelled run a failure.
  [[nodiscard]] std::string_view conclusion() const;

 private:
  void apply_to_instances(const store::Record& record);
};

}  // namespace heddle::report
