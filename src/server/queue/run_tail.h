#pragma once

#include "history/journal.h"
#include "server/github/commit_status.h"
#include "server/state/server_api.h"
#include "support/base/clock.h"

namespace heddle::server {

/// Follows the journal of a run that the server has started.
class RunTail {
 public:
  /// Throws `Error`.
  RunTail(const std::string& folder, const Task& task, bool posts_skipped, Strings expanding);

  /// Reads what is new, and returns the statuses of `commit` that follow from it. With `is_over`,
  /// no more records will come. Without `is_live`, an earlier server may have read the records
  /// already. Throws `Error`.
  [[nodiscard]] std::vector<CommitStatus> advance(const std::string& commit, bool is_over,
                                                  bool is_live, Totals& totals);

  /// Returns the run so far, without the results of the jobs that have ended.
  [[nodiscard]] const history::RunView& view() const { return view_; }
  /// Returns whether a job waits for approval and none is running, or whether that was so when the
  /// run was cancelled or died.
  [[nodiscard]] bool only_waits() const { return only_waits_; }
  /// Returns when a record was last read.
  [[nodiscard]] Instant news_at() const { return news_at_; }
  /// Returns how many stop signals the run has received.
  [[nodiscard]] int cancels() const { return cancels_; }
  /// Returns whether the first signal is old enough for the run to count a second one separately.
  [[nodiscard]] bool is_ready_for_forced_stop() const { return now() >= forceable_at_; }

 private:
  void count(const history::Record& record, Totals& totals);

  history::JournalReader journal_;
  history::RunView view_;
  JobStatuses statuses_;
  /// When each job was added.
  std::map<int, double> added_;
  bool only_waits_ = false;
  Instant news_at_ = now();
  int cancels_ = 0;
  Instant forceable_at_ = kNever;
};

}  // namespace heddle::server
