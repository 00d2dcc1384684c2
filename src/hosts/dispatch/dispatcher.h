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

/// Decides when and where the jobs that the scheduler has released start. Like the scheduler, the
/// dispatcher is pure. It only chooses hosts. Each host's own queue grants slots and GPUs, so a
/// choice that is based on an old report costs time and nothing else.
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
  /// The job waits for GPUs, and another host has some free. If the job's host gives the job back,
  /// the caller is to call `put_back`.
  struct Recall {
    int job = 0;
  };
  using Decision = std::variant<Start, Refuse, WatchHost, Recall>;

  /// At most `limit` jobs run at once. A limit of 0 allows any number.
  Dispatcher(Hosts& hosts, std::size_t limit) : hosts_(hosts), limit_(limit) {}

  /// Queues a job. With `leases_later` the job starts without its GPUs, as under `gpu-steps`.
  void add(int job, const plan::Demand& demand, bool leases_later);
  void remove(int job);
  /// Returns a started job to its old place in the queue.
  void put_back(int job);
  /// Works like `put_back`, and also keeps the job from going to the same host again.
  void rule_out(int job, const std::string& reason);

  // The functions down to `released` report what happens to a started job.
  void connected(int job);
  /// A parked job waits for GPUs, so a job with another demand can start in its place.
  void park(int job, bool parked);
  /// While a job waits for an instance, any other job can start in its place.
  void wait_for_instance(int job, bool waiting);
  void leased(int job, const Strings& gpus);
  void released(int job);

  void take_report(std::size_t host, const HostReport& report);
  void mark_down(std::size_t host, std::string why);
  /// Drops what is known about the host, which is watched again if a job wants it.
  void forget(std::size_t host);

  /// Call `decide` after any of the other functions, until it returns no more decisions.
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
    /// Why the host cannot take the pool's jobs; empty if it can, or if that is not known yet.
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
    /// The number of candidates that have no refusal.
    std::size_t live = 0;
    /// The queued jobs, by their order of arrival.
    std::map<std::size_t, int> queue;
    /// The jobs that wait at a host for GPUs, and have not begun.
    std::set<int> movable;
    /// The movable job that is being recalled. A pool recalls one job at a time.
    std::optional<int> recalled;
    /// The reason that `changed_waits` last gave, and the latest arrival that it gave it for.
    std::string reported_reason;
    std::size_t reported_up_to = 0;
  };

  enum class JobState : std::uint8_t { queued, running, parked, waiting_for_instance };

  struct TrackedJob {
    Pool* pool = nullptr;
    std::size_t arrival = 0;
    JobState state = JobState::queued;
    /// The job's host; null while the job is queued.
    Candidate* target = nullptr;
    bool connecting = false;
    std::size_t promised = 0;
    GpuSet holds;
  };

  // Bookkeeping for jobs and hosts.
  void track_new_hosts();
  void assess(const Pool& pool, Candidate& candidate) const;
  void reassess(std::size_t host);
  [[nodiscard]] GpuSet set_of(std::size_t host, const Strings& ids) const;
  void set_job_state(int number, JobState state);
  void leave_host(int number);
  void set_host_state(std::size_t host, HostLoad::State state);

  // Decisions.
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
  /// The pools, by demand, `leases_later` and a job number. The number is 0 for a shared pool. A
  /// job that a host has turned down gets a pool of its own, under its number.
  std::map<std::tuple<plan::Demand, bool, int>, Pool> pools_;
  std::map<int, TrackedJob> jobs_;
  std::size_t arrivals_ = 0;
  std::size_t running_ = 0;
  std::size_t awaited_hosts_ = 0;
};

}  // namespace heddle::hosts
