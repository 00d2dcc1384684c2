#pragma once

#include <string>
#include <vector>

#include "history/dependants.h"
#include "history/run_view.h"
#include "server/state/task.h"

// What a task and its jobs come to as commit statuses.
namespace heddle::server {

enum class CommitState : std::uint8_t { pending, success, failure, error };

[[nodiscard]] std::string name_of(CommitState state);

/// One status of a commit. Its texts are within GitHub's limits.
struct CommitStatus {
  std::string commit;
  std::string context;
  CommitState state = CommitState::pending;
  std::string description;
  /// A path of the dashboard.
  std::string page;

  /// Returns the body of the request that posts the status. `public_url` is the dashboard's
  /// address.
  [[nodiscard]] std::string to_json(const std::string& public_url) const;
};

/// Those that are about no job: approval, invalid workflows, and a failure to run or to end well.
[[nodiscard]] std::vector<CommitStatus> statuses_of_task(const Task& task, const Outcome& outcome);

/// Gives each job of a run a pending status, and later its final one.
class JobStatuses {
 public:
  /// `expanding` is as in `Outcome`.
  JobStatuses(Task task, bool posts_skipped, Strings expanding = {})
      : task_(std::move(task)), posts_skipped_(posts_skipped), expanding_(std::move(expanding)) {}

  /// Those that are new since the last call, for `commit`. With `is_live`, a job that has run
  /// between two calls is pending first all the same.
  [[nodiscard]] std::vector<CommitStatus> update(const history::RunView& view,
                                                 const std::string& commit, bool is_live = false);

 private:
  struct Known {
    std::string context;
    /// The description of its latest pending status; empty if it has had none.
    std::string progress;
    bool is_settled = false;
  };

  [[nodiscard]] std::string new_context(const history::JobAdded& job);
  /// Nothing for a job that gets none.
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
