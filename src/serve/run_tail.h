#pragma once

#include "serve/desk.h"
#include "serve/statuses.h"
#include "store/journal.h"

namespace heddle::serve {

/// Follows the journal of a run that the server has started.
class RunTail {
 public:
  /// Throws `Error`.
  RunTail(const std::string& folder, const Task& task, bool posts_skipped, Strings expanding);

  /// Reads what is new, and returns the statuses of `commit` that follow from it. With `is_over`,
  /// no more will come; without `is_live`, an earlier server may have read it. Throws `Error`.
  [[nodiscard]] std::vector<Status> advance(const std::string& commit, bool is_over, bool is_live,
                                            Totals& totals);

  /// Without the results of the jobs that have ended.
  [[nodiscard]] const history::RunView& view() const { return view_; }

 private:
  void count(const store::Record& record, Totals& totals);

  store::JournalReader journal_;
  history::RunView view_;
  JobStatuses statuses_;
  /// When each job was added.
  std::map<int, double> added_;
};

}  // namespace heddle::serve
