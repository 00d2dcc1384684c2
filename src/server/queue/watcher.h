#pragma once

#include <atomic>
#include <condition_variable>
#include <thread>

#include "server/github/github.h"
#include "server/queue/time_zones.h"
#include "server/state/mirror.h"
#include "server/state/server_api.h"
#include "support/base/clock.h"

namespace heddle::server {

/// Does for one repository, on a thread of its own, what no webhook asks for: it keeps up with the
/// default branch, polls, fires schedules, and removes old runs.
class Watcher {
 public:
  /// What it knows of the default branch.
  struct RepositoryFacts {
    std::string default_branch;
    std::vector<WorkflowRow> workflows;
    Strings troubles;
  };

  /// `wake` gets a byte whenever there are new tasks.
  Watcher(const config::ServeSettings& settings, const config::ServedRepository& repository,
          Token& token, std::string runs_folder, int wake);
  Watcher(const Watcher&) = delete;
  Watcher& operator=(const Watcher&) = delete;
  ~Watcher();

  [[nodiscard]] RepositoryFacts facts() const;
  /// Those that it has accepted since the last call.
  [[nodiscard]] std::vector<Task> take_tasks();
  /// Accepts a task of the server's own, unless one with that `identity` was, and returns its id.
  /// Any thread may call it.
  std::string submit(Task task, std::string_view identity, const expr::Value& payload);

  struct RefWorkflows {
    /// A full name; empty for the default branch.
    std::string ref;
    std::vector<WorkflowRow> workflows;
  };
  /// Waits a few seconds at most for a fetch, and reads the workflows of that branch or tag. Any
  /// thread may call it. Throws `InvalidInput` if there is no such ref.
  [[nodiscard]] RefWorkflows read_ref(const std::string& ref);

  /// The remote has changed; or only the mirror has.
  void ask_to_fetch();
  void ask_to_look() { must_look_ = true; }
  /// A run has ended, and may have filled the history.
  void ask_to_prune() { must_prune_ = true; }

 private:
  /// What must outlast the server.
  struct Marks {
    int format = kTaskFormat;
    /// Schedules have fired up to this time, in seconds since 1970.
    double scheduled_until = 0;
    /// As the last poll found them, and how many polls have found a change.
    std::optional<StringMap> refs;
    int generation = 0;

    static void fields(auto& self, auto&& field) {
      field("format", self.format);
      field("scheduled_until", self.scheduled_until);
      field("refs", self.refs);
      field("generation", self.generation);
    }
  };

  void work();
  /// Notes what `duty` throws as a trouble, until it next succeeds.
  bool attempt(const std::string& name, const std::function<void()>& duty);
  void fetch();
  void poll_refs(StringMap refs);
  void note_missing_pushes(const StringMap& refs);
  void submit_missing_pushes();
  void submit_push(const std::string& ref, const std::string& before, const std::string& object,
                   std::string_view identity);
  void look_at_default_branch();
  void fire_schedules();
  void prune();
  [[nodiscard]] bool is_clock_trusted();
  [[nodiscard]] std::string marks_path() const { return mirror_.root() + "/marks.json"; }
  void save_marks() const;

  const config::ServeSettings& settings_;
  const config::ServedRepository& repository_;
  Token& token_;
  std::string runs_folder_;
  int wake_;
  ServedMirror mirror_;
  Marks marks_;
  /// The default branch's, as the workflows were last read.
  std::string commit_;
  Instant fetch_at_ = 0;
  Instant prune_not_before_ = 0;
  Instant prune_at_ = 0;
  Instant token_at_ = 0;
  TimeZones time_zones_;
  /// By how much the wall clock is ahead of the monotonic one, and when that last jumped up.
  double clock_offset_ = wall_time() - now();
  Instant clock_jumped_at_ = -kNever;
  /// For a branch whose latest commit has had no delivery: that commit, and since when it is known.
  std::map<std::string, std::pair<std::string, double>> missing_pushes_;

  mutable std::mutex mutex_;
  std::condition_variable changed_;
  RepositoryFacts facts_;
  StringMap failures_;
  std::vector<Task> tasks_;
  /// When the latest fetch that is over began.
  Instant fetched_as_of_ = -kNever;
  /// When the latest fetch was asked for that `read_ref` has waited for in vain.
  Instant given_up_on_ = -kNever;
  std::condition_variable fetched_;
  std::atomic<bool> must_fetch_ = false;
  std::atomic<bool> must_look_ = false;
  std::atomic<bool> must_prune_ = false;
  std::atomic<bool> is_stopping_ = false;
  std::thread thread_;
};

}  // namespace heddle::server
