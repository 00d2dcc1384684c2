#pragma once

#include <functional>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "history/database.h"
#include "history/digest.h"

namespace heddle::history {

/// The numbers of the runs in a repository's folder, the newest first.
[[nodiscard]] std::vector<int> list_runs(const std::string& runs_folder);

/// Finds things among a repository's runs without reading every journal. It takes in runs when it
/// is first asked about them. Its file is rebuilt if it is missing, damaged or of another version,
/// and done without if it cannot be written.
class Index {
 public:
  /// Touches nothing yet.
  explicit Index(std::string runs_folder) : folder_(std::move(runs_folder)) {}

  [[nodiscard]] std::string folder_of(int run) const { return cat(folder_, '/', run); }
  [[nodiscard]] bool has_file() const;

  /// The newest `limit` that are `wanted`, also those that are still running.
  [[nodiscard]] std::vector<RunDigest> runs(std::size_t limit,
                                            const std::function<bool(const RunDigest&)>& wanted);

  /// Takes in all runs that have ended, and forgets those that are gone.
  void refresh();

  /// Takes in one whose journal has just been written whole, without reading that.
  void add(const RunView& ended);

  /// What is empty does not count.
  struct Query {
    JobKey key;
    std::string hardware;
    /// As `branch_of` and `sources_of`.
    std::string branch;
    std::string commit;
    /// A commit of `branch` that is being judged. Its own failures are left out, so that trying
    /// again is no excuse; and if it has run before, so are the commits that have followed it.
    std::string judged_commit;
    bool committed_only = false;
    bool with_figures = false;
    std::size_t limit = 1;
    /// Tells which of some commits have left `branch`. Their failures and regressions are left out,
    /// since rewriting a bad commit would otherwise make its findings known, and count as the
    /// branch accepting its slowdown. What passed stays a baseline.
    std::function<Strings(const Strings&)> rewritten;
  };
  /// Among the runs that it has taken in, the newest first.
  [[nodiscard]] std::vector<JobDigest> jobs(const Query& query);

  /// The same for a `branch`, in the order of its commits, the newest first. Here `limit` counts
  /// commits, and each commit has a few of its runs at most, the latest first.
  [[nodiscard]] std::vector<JobDigest> jobs_by_commit(const Query& query);

  /// For each job and hardware that has figures on `branch`, the latest such job of the newest
  /// commit; the newest first.
  [[nodiscard]] std::vector<JobDigest> latest_figures(const std::string& branch, std::size_t limit);

  /// The runs that have the figures of some job's latest `depth` commits, on a branch that is a
  /// base.
  [[nodiscard]] std::set<int> baselines(std::size_t depth);

 private:
  [[nodiscard]] std::string path() const { return folder_ + "/index.sqlite"; }
  /// Does `work` once more, after a rebuild, if it fails.
  void guarded(const std::function<void(const Database&)>& work);
  void open(const std::string& path);
  /// Nothing if it has not begun its journal.
  std::optional<RunDigest> take_in(const Database& database, int run) const;
  void catch_up(const Database& database) const;

  std::string folder_;
  std::optional<Database> database_;
};

}  // namespace heddle::history
