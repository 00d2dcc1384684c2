#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "history/job_results.h"
#include "output/export/report_formats.h"

// What every format tells of a run.
namespace heddle::output {

/// One thing that a reader should see first.
struct ReportedProblem {
  /// Otherwise it only asks for care, as a known finding does.
  bool is_fault = true;
  /// A word or two of our own: "step", "not checked", "regression".
  std::string label;
  std::string text;
  std::string place;
  /// The id of the part of the HTML page that says more.
  std::string anchor;
  /// A failed step's last lines.
  Strings output;
};

struct ReportedJob {
  int number = 0;
  const history::JobRow& row;
  /// Has the steps: `row`, or for a job that was kept its row in that run, if that is still there.
  const history::JobRow& ran;
  std::string log;
  history::JobResults results;
  /// A few of each kind at most.
  std::vector<ReportedProblem> problems;

  [[nodiscard]] std::string anchor() const { return cat("job-", number); }
  [[nodiscard]] std::string step_anchor(std::size_t step) const {
    return cat(anchor(), "-step-", step + 1);
  }
  /// Such a job must not look simply green.
  [[nodiscard]] bool passed_with_problems() const {
    return row.status() == history::Status::success && !problems.empty();
  }
  /// The status, or "passed with problems", for an icon.
  [[nodiscard]] std::string_view icon_status() const {
    return passed_with_problems() ? "passed with problems" : name_of(row.shown_status());
  }
  /// Empty if it has not run to an end.
  [[nodiscard]] std::string duration() const;
  /// Where it ran, what it held and waited for, and why it did not run.
  [[nodiscard]] std::string remarks() const;
};

/// In seconds, times the number of GPUs.
struct GpuTime {
  double held = 0;
  /// Each step's time by its mean utilization. Nothing if no GPU gave one.
  std::optional<double> used;
  /// A step's utilization is told when it ends, so `used` lags behind.
  bool is_growing = false;

  void add(const history::JobRow& job);
  /// "43% used", "use not measured" or "in use".
  [[nodiscard]] std::string share() const;
};

/// Over all jobs.
struct Totals {
  /// By status.
  std::map<std::string_view, std::size_t> jobs;
  history::TestCounts tests;
  std::size_t findings = 0;
  std::size_t errors = 0;
  /// Each finding once: as "not-checked", or by its age, or failing that by its level.
  std::map<std::string_view, std::size_t> kinds_of_findings;
  /// The sanitizers that ran to their end.
  Strings checked;
  /// By verdict.
  std::map<std::string_view, std::size_t> benchmarks;
  GpuTime gpu;
};

/// Refers to the run's view, which must outlive it.
class Contents {
 public:
  explicit Contents(const ReportedRun& run);
  Contents(const Contents&) = delete;
  Contents& operator=(const Contents&) = delete;

  /// Returns `status_of` the run, except that a run whose event had invalid workflows is no
  /// success.
  [[nodiscard]] history::Status status() const;
  /// "Run 14 failed".
  [[nodiscard]] std::string headline() const;
  /// The jobs that have problems: those that failed first, in the order in which they did.
  [[nodiscard]] std::vector<const ReportedJob*> troubled() const;

  const history::RunView& view;
  std::string_view version;
  std::string address;
  std::size_t invalid_workflows = 0;
  std::vector<ReportedJob> jobs;
  /// Those of no job.
  std::vector<ReportedProblem> problems;
  Totals totals;

 private:
  /// Null if that run is gone.
  const history::JobRow* find_kept(const std::string& folder, int job);

  std::map<std::string, history::RunView> earlier_runs_;
};

/// Returns the run's conclusion, or `waiting` if all the jobs that it has left are waiting.
[[nodiscard]] history::Status status_of(const history::RunView& view);

[[nodiscard]] std::vector<ReportedProblem> problems_of(const ReportedJob& job);

/// "2 failed, 1 passed" for one of the maps of `Totals`, the worst first.
[[nodiscard]] std::string describe_counts(const std::map<std::string_view, std::size_t>& counts);
/// "src/scan.cu:34", or as much of that as is known.
[[nodiscard]] std::string place_of(std::string_view file, int line);
/// 0 for a file that is not there.
[[nodiscard]] std::size_t size_of_log(const std::string& path);

}  // namespace heddle::output
