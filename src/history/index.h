#pragma once

#include <functional>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "history/database.h"
#include "history/index_entry.h"

namespace heddle::history {

/// Returns the numbers of the runs in a repository's folder, the newest first.
[[nodiscard]] std::vector<int> list_runs(const std::string& runs_folder);

/// Searches a repository's runs without reading every journal. A run is indexed when it is first
/// asked for. The index's file is rebuilt if it is missing, damaged or of another version, and the
/// index stays in memory if the file cannot be written.
class Index {
 public:
  /// Opens no file yet.
  explicit Index(std::string runs_folder) : folder_(std::move(runs_folder)) {}

  [[nodiscard]] std::string folder_of(int run) const { return cat(folder_, '/', run); }
  [[nodiscard]] bool has_file() const;

  /// Returns the newest `limit` runs that are `wanted`, including runs that have not ended.
  [[nodiscard]] std::vector<RunEntry> runs(std::size_t limit,
                                           const std::function<bool(const RunEntry&)>& wanted);

  /// Indexes all runs that have ended, and forgets the runs that have been removed.
  void refresh();

  /// Indexes a run that has just ended, without reading its journal.
  void add(const RunView& ended);

  /// Selects jobs. An empty string matches every job.
  struct Query {
    JobKey key;
    std::string hardware;
    /// The values of `branch_of` and `sources_of` for the job's run.
    std::string branch;
    std::string commit;
    /// A commit of `branch` that is being judged. Its own failures are left out, so that a rerun
    /// does not excuse them. If the commit has run before, the commits after it are left out too.
    std::string judged_commit;
    bool committed_only = false;
    bool with_figures = false;
    std::size_t limit = 1;
    /// Returns which of some commits have left `branch`. Their failures and regressions are left
    /// out, since rewriting a bad commit would otherwise make its findings known, and count as the
    /// branch accepting its slowdown. Their passing jobs stay a baseline.
    std::function<Strings(const Strings&)> rewritten;
  };
  /// Returns the matching jobs of the runs that have been indexed, the newest first.
  [[nodiscard]] std::vector<JobEntry> jobs(const Query& query);

  /// Returns the matching jobs of a `branch` in the order of its commits, the newest first. Here
  /// `limit` counts commits, and each commit gives a few of its runs at most, the latest first.
  [[nodiscard]] std::vector<JobEntry> jobs_by_commit(const Query& query);

  /// Returns, for each job and hardware that has figures on `branch`, the latest such job of the
  /// newest commit. The newest comes first.
  [[nodiscard]] std::vector<JobEntry> latest_figures(const std::string& branch, std::size_t limit);

  /// Returns the runs that hold the figures of some job's latest `depth` commits on a base branch.
  [[nodiscard]] std::set<int> baselines(std::size_t depth);

 private:
  [[nodiscard]] std::string path() const { return folder_ + "/index.sqlite"; }
  /// Calls `work`. If that fails, rebuilds the index and calls `work` again.
  void with_database(const std::function<void(const Database&)>& work);
  void open(const std::string& path);
  /// Stores the run if it has ended. Returns nothing if the run has not begun its journal.
  std::optional<RunEntry> index_run(const Database& database, int run) const;
  void catch_up(const Database& database) const;

  std::string folder_;
  std::optional<Database> database_;
};

}  // namespace heddle::history
