#pragma once

#include <atomic>
#include <condition_variable>
#include <thread>

#include "server/github/rest_api.h"
#include "server/state/mirror.h"
#include "server/state/server_api.h"
#include "server/watcher/pruner.h"
#include "server/watcher/push_detector.h"
#include "server/workflows/time_zones.h"
#include "support/base/clock.h"

namespace heddle::server {

/// The thread that does for one repository what no webhook asks for. It fetches, keeps up with the
/// default branch, fires schedules, and gives the `PushDetector` and the `Pruner` their turns.
class Watcher {
 public:
  /// What the watcher knows of the default branch.
  struct DefaultBranch {
    std::string name;
    std::vector<WorkflowRow> workflows;
    Strings troubles;
  };

  /// `wake` gets a byte whenever there are new tasks.
  Watcher(const config::ServeSettings& settings, const config::ServedRepository& repository,
          Token& token, std::string runs_folder, int wake);
  Watcher(const Watcher&) = delete;
  Watcher& operator=(const Watcher&) = delete;
  ~Watcher();

  [[nodiscard]] DefaultBranch facts() const;
  /// Returns the tasks that the watcher has accepted since the last call.
  [[nodiscard]] std::vector<Task> take_tasks();
  /// Accepts a task of the server's own, unless one with that `identity` exists, and returns its
  /// id. Any thread may call it.
  std::string submit(Task task, std::string_view identity, const expr::Value& payload);

  struct RefWorkflows {
    /// The ref's full name, or empty for the default branch.
    std::string ref;
    std::vector<WorkflowRow> workflows;
  };
  /// Waits a few seconds at most for a fetch, and reads the workflows of that branch or tag. Any
  /// thread may call it. Throws `InvalidInput` if there is no such ref.
  [[nodiscard]] RefWorkflows read_ref(const std::string& ref);

  /// Call `ask_to_fetch` when the remote has changed, and `ask_to_read_workflows` when only the
  /// mirror has.
  void ask_to_fetch();
  void ask_to_read_workflows() { must_read_workflows_ = true; }
  /// Call this when a run has ended, since the history may then be too large.
  void ask_to_prune() { pruner_.request(); }

 private:
  void work();
  /// Runs `duty`, and returns whether it succeeded. Its error is shown as a trouble until it next
  /// succeeds.
  bool attempt(const std::string& name, const std::function<void()>& duty);
  void fetch();
  void read_default_branch();
  /// Submits the latest tick of each schedule that has had one since the last call.
  void fire_schedules();

  const config::ServedRepository& repository_;
  Token& token_;
  int wake_;
  ServedMirror mirror_;
  Marks marks_;
  PushDetector pushes_;
  TimeZones time_zones_;
  Pruner pruner_;
  /// The commit of the default branch from which the workflows were last read.
  std::string commit_;
  Instant fetch_at_ = 0;
  Instant token_at_ = 0;

  mutable std::mutex mutex_;
  std::condition_variable changed_;
  DefaultBranch facts_;
  StringMap failures_;
  std::vector<Task> tasks_;
  /// When the latest finished fetch began.
  Instant fetched_as_of_ = -kNever;
  /// When `read_ref` last asked for a fetch that did not finish in time.
  Instant given_up_on_ = -kNever;
  std::condition_variable fetched_;
  std::atomic<bool> must_fetch_ = false;
  std::atomic<bool> must_read_workflows_ = false;
  std::atomic<bool> is_stopping_ = false;
  std::thread thread_;
};

}  // namespace heddle::server
