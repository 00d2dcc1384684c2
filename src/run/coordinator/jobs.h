#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>

#include "run/coordinator/keyboard.h"
#include "run/coordinator/rentals.h"
#include "run/coordinator/surveys.h"

namespace heddle::run {

/// Takes each job that the scheduler lets go to a host, and follows it until it has a result.
class Jobs {
 public:
  struct Hooks {
    /// Called once for each job.
    std::function<void(int job, const protocol::JobFinished&)> finished;
    /// A worker or courier has died, and may have left something.
    std::function<void(int job)> crashed;
  };

  /// Workers and couriers inherit `environment`.
  Jobs(Crew& crew, Recorder& recorder, fleet::Hosts& hosts, const SpecMaker& specs,
       StringMap environment, Hooks hooks);

  void add(plan::AddJob facts, protocol::JobProgram program);
  void cancel(int job);
  /// Tells the workers to run nothing more, and kills those that take too long over that.
  void abort();

  /// Starts what can start, and does what is due. False if there was nothing to do.
  bool advance();
  /// Waits until a worker or the user has something to say, one of `others` is readable, or for
  /// less.
  void wait(std::vector<int> others, Instant deadline);
  /// How the latest shell has ended.
  [[nodiscard]] const std::optional<protocol::JobUnpaused>& last_shell() const {
    return last_shell_;
  }

  /// Stops the instances that have served. `has_ended` tells that of a workflow.
  void release_instances(const std::function<bool(std::size_t invocation)>& has_ended);
  /// No more jobs will come.
  void close() { surveys_.end_all(); }
  void abandon_instances() { rentals_.abandon(); }

 private:
  struct Job {
    plan::AddJob facts;
    protocol::JobProgram program;
    plan::Demand demand;
    /// Of the current attempt; 0 while it has none.
    Crew::Id worker = 0;
    std::size_t host = 0;
    bool started = false;
    bool has_begun = false;
    bool cancelled = false;
    bool recalled = false;
    bool retried = false;
    bool petitioning = false;
    std::uint64_t log_size = 0;
  };

  // jobs.cpp: from the queue to a worker.
  void enqueue(Job& job);
  void start(Job& job, const fleet::Dispatcher::Start& order);
  void launch(Job& job, const fleet::Dispatcher::Start& order);
  void rent_for(Job& job, const fleet::Host& provider);
  void evict_from(const std::string& instance);
  void finish(Job& job, const protocol::JobFinished& result);
  void fail(Job& job, std::string message);

  // jobs_listen.cpp: what the worker says.
  [[nodiscard]] Crew::Listener listener_for(int number);
  void hear(Job& job, const protocol::Frame& frame);
  void take_log(Job& job, std::string_view bytes);
  /// Why the job fails for the size of its log; empty if it does not.
  [[nodiscard]] std::string log_excess(const Job& job) const;
  void take_event(Job& job, const protocol::JobEvent& event);
  void take_result(Job& job, protocol::JobFinished result);
  void take_pause(const Job& job, const protocol::JobPaused& pause);
  void judge(const Job& job, protocol::JobFinished& result);
  void take_loss(Job& job, const remote::Lost& lost);
  void take_errand(Job& job, const protocol::Errand& errand);
  void reply(Job& job, const protocol::Reply& reply);
  void queue_again(Job& job);

  Crew& crew_;
  Recorder& recorder_;
  fleet::Hosts& hosts_;
  const SpecMaker& specs_;
  StringMap environment_;
  Hooks hooks_;
  fleet::Dispatcher dispatcher_;
  Surveys surveys_;
  Rentals rentals_;
  Keyboard keyboard_;
  std::optional<protocol::JobUnpaused> last_shell_;
  std::map<int, Job> jobs_;
  /// Those that are still alive, also after their job's end.
  std::set<Crew::Id> workers_;
  Instant kill_at_ = kNever;
};

}  // namespace heddle::run
