#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "workflow/model/strategy.h"
#include "workflow/plan/commands.h"
#include "workflow/plan/invocation.h"
#include "workflow/plan/job_condition.h"
#include "workflow/plan/leg_setup.h"
#include "workflow/plan/matrix_filter.h"

namespace heddle::plan {

struct SchedulerOptions {
  expr::Value vars;
  expr::Value secrets;
  MatrixFilter matrix_filter;
  Placer place;
  PlanMode mode = PlanMode::everything;
  /// Asked about each job that has an environment, unless it is null. A job for which it gives a
  /// reason does not start, and counts as one without a host does.
  std::function<std::string(const AddJob&, const protocol::JobProgram&)> why_not_approved;

  [[nodiscard]] bool partial() const { return mode != PlanMode::everything; }
  [[nodiscard]] bool conditions_only() const { return mode == PlanMode::results_only; }
};

/// Decides which jobs run and in what order. It touches no clock, disk or process: each method
/// takes an event and returns what to do about it. The graph grows as it goes, since matrices,
/// labels and called workflows can depend on outputs.
class Scheduler {
 public:
  Scheduler(std::vector<Invocation> invocations, SchedulerOptions options);
  Scheduler(const Scheduler&) = delete;
  Scheduler& operator=(const Scheduler&) = delete;
  ~Scheduler() = default;

  [[nodiscard]] Commands start();
  /// A job that was started has ended.
  [[nodiscard]] Commands finish(int job, protocol::Result result, const expr::Object& outputs);
  /// A job that was started has found that it has no host after all.
  [[nodiscard]] Commands refuse(int job, std::string reason);
  /// It is the turn of what joined a group; or a newer one has displaced it, pending or not.
  [[nodiscard]] Commands admit(std::size_t gate);
  [[nodiscard]] Commands supersede(std::size_t gate, const std::string& reason);
  /// As on GitHub, jobs whose condition still holds, such as `always()`, go on or start later.
  [[nodiscard]] Commands cancel();
  /// Cancels every job, and starts no more.
  [[nodiscard]] Commands abort();

  [[nodiscard]] bool finished() const { return open_frames_ == 0; }
  [[nodiscard]] bool has_ended(std::size_t invocation) const {
    return frames_.at(invocation).open_nodes == 0;
  }
  /// With a matrix filter: the values of every leg that it has been asked about, and the jobs that
  /// have ended before they had legs.
  struct Filtered {
    std::vector<expr::Value> legs;
    std::vector<const workflow::Job*> unexpanded;
  };
  [[nodiscard]] const Filtered& filtered() const { return filtered_; }

 private:
  struct Node;
  struct Leg;

  /// One run of a workflow file: a triggered one, or one call of a reusable one.
  struct Frame {
    const workflow::Workflow* workflow = nullptr;
    std::size_t invocation = 0;
    Leg* caller = nullptr;
    expr::Value inputs;
    expr::Value secrets;
    std::vector<Node*> nodes;
    std::size_t open_nodes = 0;
    bool cancelled = false;
    /// Its jobs that need no other, until it may begin.
    std::vector<Node*> first_nodes;
    std::size_t gate = 0;
    /// If the frame ends before it has begun, all its jobs end like this.
    std::optional<ConcludeJob> early_end;
  };

  /// The place of a frame or a leg in a concurrency group.
  struct Gate {
    Frame* frame = nullptr;
    Leg* leg = nullptr;
    std::string group;
    bool left = false;
  };

  /// One job of a frame, with all its legs.
  struct Node {
    Frame* frame = nullptr;
    const workflow::Job* job = nullptr;
    std::vector<Node*> dependants;
    std::size_t waiting_for = 0;
    expr::Value needs;
    Outcome outcome;
    std::vector<Leg*> legs;
    /// Legs before this one have been let through by `max-parallel`.
    std::size_t next_leg = 0;
    std::size_t free_places = 0;
    std::size_t open_legs = 0;
    bool fail_fast = false;
    /// A leg, or a job in a workflow that it called, had no host.
    bool incomplete = false;
  };

  struct Leg {
    enum class State : std::uint8_t { held, pending, running, done };

    Node* node = nullptr;
    /// Its number is 0 until it is announced. A call that goes ahead never is: its jobs are.
    AddJob facts;
    State state = State::held;
    expr::Value contexts;
    /// For a call.
    expr::Value inputs;
    expr::Value secrets;
    Frame* called = nullptr;
    bool tolerates_failure = false;
    std::size_t gate = 0;
    std::string cancel_reason;
    protocol::Result result = protocol::Result::skipped;
  };

  // These turn a job whose needs have ended into its legs.
  void open_frame(Frame frame, const std::vector<bool>& selected);
  void expand(Node& node);
  void refuse_over_job_limit(Node& node);
  [[nodiscard]] expr::Object contexts_of(const Node& node) const;
  [[nodiscard]] Decision decide(const Node& node) const;
  void add_legs(Node& node, const workflow::Strategy& strategy, const Decision& decision);
  Leg& add_leg(Node& node, const workflow::MatrixLeg& matrix, expr::Value strategy,
               const Decision& decision);
  [[nodiscard]] LegSetup setup_of(const Leg& leg) const;
  [[nodiscard]] std::optional<ConcludeJob> prepare(Leg& leg) const;
  /// For a job whose matrix was never read, so that `--matrix` might have fitted it.
  void conclude_unexpanded(Node& node, protocol::Result result, std::string reason);
  void conclude_without_legs(Node& node, protocol::Result result, std::string reason);

  // These make a frame or a leg wait for its `concurrency` group.
  void start_in_turn(Frame& frame);
  void start_in_turn(Leg& leg);
  /// Returns the gate's number, or 0 if there is no group. Throws `ExpansionError`.
  std::size_t join_group(Gate gate, const workflow::Node& key, const expr::Value& contexts);
  void leave_group(std::size_t gate);
  void begin(Frame& frame);

  // These run and end the legs.
  Leg& running_leg(int job);
  Commands settle();
  void announce(Leg& leg);
  void release_legs(Node& node);
  void launch(Leg& leg);
  void conclude(Leg& leg, ConcludeJob conclusion, const expr::Object& outputs = {});
  void close_node(Node& node);
  void close_frame(Frame& frame);
  void cancel_frame(Frame& frame, const std::string& reason);
  void cancel_legs(Node& node, const std::string& reason);
  void cancel_leg(Leg& leg, const std::string& reason);

  std::vector<Invocation> invocations_;
  SchedulerOptions options_;
  /// Deques, because the three point at each other.
  std::deque<Frame> frames_;
  std::deque<Node> nodes_;
  std::deque<Leg> legs_;
  std::vector<Leg*> announced_;
  std::vector<Gate> gates_;
  Filtered filtered_;
  /// Consequences wait their turn here, so that a long chain of skips needs no deep recursion.
  std::deque<std::function<void()>> agenda_;
  Commands commands_;
  std::size_t open_frames_ = 0;
  /// Counts one for each job that is yet to be expanded.
  std::size_t promised_jobs_ = 0;
  /// The limit on jobs has been met, so further matrices are refused without being expanded.
  bool job_limit_reached_ = false;
  bool aborted_ = false;
};

}  // namespace heddle::plan
