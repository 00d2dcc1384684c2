#pragma once

#include <string>
#include <vector>

#include "history/dependants.h"
#include "history/run_view.h"
#include "server/state/task.h"

// Turns the state of a task and its jobs into commit statuses.
namespace heddle::server {

enum class CommitState : std::uint8_t { pending, success, failure, error };

[[nodiscard]] std::string name_of(CommitState state);

/// One status of a commit. Its texts are within GitHub's limits.
struct CommitStatus {
  std::string commit;
  std::string context;
  CommitState state = CommitState::pending;
  std::string description;
  /// The path of the dashboard's page that the status links to.
  std::string page;

  /// Returns the body of the request that posts the status. `public_url` is the dashboard's
  /// address.
  [[nodiscard]] std::string to_json(const std::string& public_url) const;
};

/// Returns the statuses that are about no job: approval, invalid workflows, and a failure to run or
/// to end well.
[[nodiscard]] std::vector<CommitStatus> statuses_of_task(const Task& task, const Outcome& outcome);

/// Gives each job of a run a pending status, and later its final one.
class JobStatuses {
 public:
  /// `expanding` has `FILE:ID` of each job that runs under other names, as a matrix does.
  JobStatuses(Task task, bool posts_skipped, Strings expanding = {})
      : task_(std::move(task)), posts_skipped_(posts_skipped), expanding_(std::move(expanding)) {}

  /// Returns the statuses of `commit` that are new since the last call. With `is_live`, a job that
  /// has started and ended between two calls still gets a pending status first.
  [[nodiscard]] std::vector<CommitStatus> update(const history::RunView& view,
                                                 const std::string& commit, bool is_live = false);

 private:
  struct Known {
    std::string context;
    /// The description of the job's latest pending status, or empty if it has had none.
    std::string progress;
    bool is_settled = false;
  };

  [[nodiscard]] std::string new_context(const history::JobAdded& job);
  /// Returns the job's final status, or nothing for a job that gets none.
  [[nodiscard]] std::optional<CommitStatus> conclude(const history::JobRow& job, bool was_pending);

  Task task_;
  bool posts_skipped_;
  Strings expanding_;
  std::map<int, Known> jobs_;
  std::map<std::string, int> namesakes_;
  history::Dependants incomplete_;
  history::Dependants blocked_;
};

}  // namespace heddle::server
