#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "history/job_results.h"
#include "output/export/report_formats.h"

// The facts about a run that all report formats share.
namespace heddle::output {

/// One thing that a reader should see first.
struct ReportedProblem {
  /// Whether this is a fault. If not, it is only a caution, as a known finding is.
  bool is_fault = true;
  /// A fixed word or two, such as "step", "not checked" or "regression".
  std::string label;
  std::string text;
  std::string place;
  /// The id of the element in the HTML page that has the details.
  std::string anchor;
  /// A failed step's last lines.
  Strings output;
};

struct ReportedJob {
  int number = 0;
  const history::JobRow& row;
  /// The row that has the steps. This is `row`, except for a job that was kept from an earlier run
  /// that still exists.
  const history::JobRow& ran;
  std::string log;
  history::JobResults results;
  /// The job's problems, with at most a few of each kind.
  std::vector<ReportedProblem> problems;

  [[nodiscard]] std::string anchor() const { return cat("job-", number); }
  [[nodiscard]] std::string step_anchor(std::size_t step) const {
    return cat(anchor(), "-step-", step + 1);
  }
  /// Whether the job succeeded but has problems. Such a job must not look simply green.
  [[nodiscard]] bool passed_with_problems() const {
    return row.status() == history::Status::success && !problems.empty();
  }
  /// Returns the status for the job's icon, which may be "passed with problems".
  [[nodiscard]] std::string_view icon_status() const {
    return passed_with_problems() ? "passed with problems" : name_of(row.shown_status());
  }
  /// Returns the formatted duration, or "" if the job has not run to its end.
  [[nodiscard]] std::string duration() const;
  /// Says where the job ran, what it held and waited for, and why it did not run.
  [[nodiscard]] std::string remarks() const;
};

/// GPU time, in seconds multiplied by the number of GPUs.
struct GpuTime {
  double held = 0;
  /// The sum of each step's time multiplied by its mean utilization; nullopt if no GPU reported
  /// one.
  std::optional<double> used;
  /// Whether a job still holds GPUs. `used` then lags, since a step reports its utilization at its
  /// end.
  bool is_growing = false;

  void add(const history::JobRow& job);
  /// Returns "43% used", "use not measured" or "in use".
  [[nodiscard]] std::string share() const;
};

/// The totals over all jobs.
struct Totals {
  /// The number of jobs with each status.
  std::map<std::string_view, std::size_t> jobs;
  history::TestCounts tests;
  std::size_t findings = 0;
  std::size_t errors = 0;
  /// The number of findings by kind. Each counts once: as "not-checked", or by its age, or else by
  /// its level.
  std::map<std::string_view, std::size_t> kinds_of_findings;
  /// The sanitizers that ran to their end.
  Strings checked;
  /// The number of benchmarks with each verdict.
  std::map<std::string_view, std::size_t> benchmarks;
  GpuTime gpu;
};

/// A run's jobs, problems and totals. The run's view must outlive this object.
class Contents {
 public:
  explicit Contents(const ReportedRun& run);
  Contents(const Contents&) = delete;
  Contents& operator=(const Contents&) = delete;

  /// Returns `status_of` the run, except that a run whose event had invalid workflows is no
  /// success.
  [[nodiscard]] history::Status status() const;
  /// Returns a headline such as "Run 14 failed".
  [[nodiscard]] std::string headline() const;
  /// Returns the jobs that have problems. Failed jobs come first, in the order in which they
  /// failed.
  [[nodiscard]] std::vector<const ReportedJob*> jobs_with_problems() const;

  const history::RunView& view;
  std::string address;
  std::size_t invalid_workflows = 0;
  std::vector<ReportedJob> jobs;
  /// The problems that belong to no job.
  std::vector<ReportedProblem> problems;
  Totals totals;

 private:
  /// Returns a job's row in the earlier run in `folder`, or null if that run is gone.
  const history::JobRow* find_kept(const std::string& folder, int job);

  std::map<std::string, history::RunView> earlier_runs_;
};

/// Returns the run's conclusion, or `waiting` if all the jobs that it has left are waiting.
[[nodiscard]] history::Status status_of(const history::RunView& view);

[[nodiscard]] std::vector<ReportedProblem> problems_of(const ReportedJob& job);

/// Describes one of the maps of `Totals`, the worst first: "2 failed, 1 passed".
[[nodiscard]] std::string describe_counts(const std::map<std::string_view, std::size_t>& counts);
/// Returns "src/scan.cu:34", or as much of that as is known.
[[nodiscard]] std::string place_of(std::string_view file, int line);
/// Returns the size of a log, or 0 if the file does not exist.
[[nodiscard]] std::size_t size_of_log(const std::string& path);

}  // namespace heddle::output
