#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <tuple>
#include <variant>
#include <vector>

#include "hosts/dispatch/host_load.h"
#include "hosts/dispatch/hosts.h"
#include "hosts/local/host_report.h"

namespace heddle::hosts {

/// Decides when and where the jobs start that the scheduler has released. Like the scheduler it is
/// pure. It only chooses: slots and GPUs are granted by each host's own queue, so a choice that is
/// based on an old report costs time and nothing else.
class Dispatcher {
 public:
  struct Start {
    int job = 0;
    std::size_t host = 0;
    plan::Placement placement;
  };
  /// No host can take the job, and the dispatcher has forgotten it.
  struct Refuse {
    int job = 0;
    std::string reason;
  };
  /// The caller is to watch the host, and to call `take_report`, `mark_down` or `forget`.
  struct WatchHost {
    std::size_t host = 0;
  };
  /// The job waits for GPUs that another host has free. If it comes back, call `put_back`.
  struct Recall {
    int job = 0;
  };
  using Decision = std::variant<Start, Refuse, WatchHost, Recall>;

  /// At most `limit` jobs run at once. A limit of 0 allows any number.
  Dispatcher(Hosts& hosts, std::size_t limit) : hosts_(hosts), limit_(limit) {}

  /// A job that `leases_later` starts without its GPUs, as `gpu-steps` has it.
  void add(int job, const plan::Demand& demand, bool leases_later);
  void remove(int job);
  /// Queues a job that was started again, at its old place.
  void put_back(int job);
  /// Queues the job again too, and keeps it from going to the same host.
  void rule_out(int job, const std::string& reason);

  // These report what happens to a started job.
  void connected(int job);
  /// A parked job waits for GPUs, so a job with another demand can start in its place.
  void park(int job, bool parked);
  /// A job that is set aside waits for an instance, so any job can start in its place.
  void set_aside(int job, bool aside);
  void leased(int job, const Strings& gpus);
  void released(int job);

  void take_report(std::size_t host, const HostReport& report);
  void mark_down(std::size_t host, std::string why);
  /// Drops what is known about the host, which is watched again if a job wants it.
  void forget(std::size_t host);

  /// Call this after any of the other methods, until it returns nothing.
  [[nodiscard]] std::vector<Decision> decide();

  struct Wait {
    int job = 0;
    std::string reason;
  };
  /// Returns the queued jobs that are new, or wait for another reason than at the last call. Call
  /// this once `decide` returns nothing.
  [[nodiscard]] std::vector<Wait> changed_waits();

 private:
  /// A host that the labels of a pool allow.
  struct Candidate {
    std::size_t host = 0;
    /// This is empty if the host can take the pool's jobs, or may be able to.
    std::string refusal;
    bool ruled_out = false;
    /// Each job leases `count` of the `usable` GPUs when it starts.
    std::size_t count = 0;
    GpuSet usable;
    std::size_t parked = 0;
  };

  /// Jobs that have the same demand.
  struct Pool {
    plan::Demand demand;
    bool leases_later = false;
    std::vector<Candidate> candidates;
    /// This many candidates have no refusal.
    std::size_t live = 0;
    /// The queued jobs are keyed by their order of arrival.
    std::map<std::size_t, int> queue;
    /// These jobs wait at a host for GPUs, and have not begun.
    std::set<int> movable;
    /// One of them at a time is being recalled.
    std::optional<int> recalled;
    /// `changed_waits` last gave this reason, to the jobs up to this arrival.
    std::string reported_reason;
    std::size_t reported_up_to = 0;
  };

  enum class JobState : std::uint8_t { queued, running, parked, set_aside };

  struct TrackedJob {
    Pool* pool = nullptr;
    std::size_t arrival = 0;
    JobState state = JobState::queued;
    /// This is null while the job is queued.
    Candidate* target = nullptr;
    bool connecting = false;
    std::size_t promised = 0;
    GpuSet holds;
  };

  // These keep account of jobs and hosts.
  void track_new_hosts();
  void assess(const Pool& pool, Candidate& candidate) const;
  void reassess(std::size_t host);
  [[nodiscard]] GpuSet set_of(std::size_t host, const Strings& ids) const;
  void set_job_state(int number, JobState state);
  void leave_host(int number);
  void set_host_state(std::size_t host, HostLoad::State state);

  // These decide.
  [[nodiscard]] bool is_known(const Pool& pool, const Candidate& candidate) const;
  [[nodiscard]] bool has_room(const Candidate& candidate) const;
  [[nodiscard]] Candidate* choose(Pool& pool) const;
  [[nodiscard]] Start start(Pool& pool, Candidate& candidate);
  [[nodiscard]] std::string why_queued(const Pool& pool) const;
  void start_jobs(std::vector<Decision>& decisions);
  void refuse_all(Pool& pool, std::vector<Decision>& decisions);
  void watch_hosts_for(const Pool& pool, std::vector<Decision>& decisions);
  void recall_from(Pool& pool, std::vector<Decision>& decisions);

  Hosts& hosts_;
  std::size_t limit_;
  std::vector<HostLoad> loads_;
  /// The key is the demand, `leases_later`, and 0 or the one job that a host has turned down.
  std::map<std::tuple<plan::Demand, bool, int>, Pool> pools_;
  std::map<int, TrackedJob> jobs_;
  std::size_t arrivals_ = 0;
  std::size_t running_ = 0;
  std::size_t awaited_hosts_ = 0;
};

}  // namespace heddle::hosts
