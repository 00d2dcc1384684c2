#pragma once

#include <bitset>
#include <cstdint>
#include <map>
#include <set>
#include <tuple>
#include <variant>
#include <vector>

#include "hosts/dispatch/host_report.h"
#include "hosts/dispatch/hosts.h"

namespace heddle::hosts {

constexpr std::size_t kMostGpus = 128;

/// Decides when and where the jobs start that the scheduler has let go. Like the scheduler it is
/// pure. It only chooses: slots and GPUs are granted by each host's own queue, so a choice made on
/// old news costs time and nothing else.
class Dispatcher {
 public:
  struct Start {
    int job = 0;
    std::size_t host = 0;
    plan::Placement placement;
  };
  /// No host can take the job, which is forgotten.
  struct Refuse {
    int job = 0;
    std::string reason;
  };
  /// Find out about the host, and go on telling: by `surveyed`, `lost` or `forget`.
  struct HostWatch {
    std::size_t host = 0;
  };
  /// The job waits for GPUs that another host has free. If it comes back, call `put_back`.
  struct Recall {
    int job = 0;
  };
  using Order = std::variant<Start, Refuse, HostWatch, Recall>;

  /// At most `limit` jobs run at once; 0 for any number.
  Dispatcher(Hosts& hosts, std::size_t limit) : hosts_(hosts), limit_(limit) {}

  /// With `for_span`, the job needs its GPUs only later.
  void add(int job, const plan::Demand& demand, bool for_span);
  void remove(int job);
  /// A job that was started queues again, at its old place.
  void put_back(int job);
  /// The same, and it will not go to that host again.
  void rule_out(int job, const std::string& reason);

  // What happens to a started job.
  void connected(int job);
  /// While it waits for GPUs, another can start in its place.
  void park(int job, bool parked);
  /// The same while it waits for an instance, and then its like can start too.
  void set_aside(int job, bool aside);
  void leased(int job, const Strings& gpus);
  void released(int job);

  void surveyed(std::size_t host, const HostReport& report);
  void lost(std::size_t host, std::string why);
  /// It is surveyed again if a job wants it.
  void forget(std::size_t host);

  /// Call it after any of the others, until it gives nothing.
  [[nodiscard]] std::vector<Order> decide();

  struct Wait {
    int job = 0;
    std::string reason;
  };
  /// Once `decide` gives nothing: the queued jobs that are new, or wait for another reason than
  /// when this was last called.
  [[nodiscard]] std::vector<Wait> changed_waits();

 private:
  /// By position in the host's inventory.
  using GpuSet = std::bitset<kMostGpus>;

  struct Use {
    enum class State : std::uint8_t { unknown, surveying, up, down };

    State state = State::unknown;
    std::string fault;
    std::size_t slots = 0;
    /// It grows on demand, so it is the last resort and never busy.
    bool elastic = false;
    /// Of this run: jobs that are not parked, those still on their way, and the GPUs that they are
    /// about to take.
    std::size_t running = 0;
    std::size_t connecting = 0;
    std::size_t promised = 0;
    /// Of all runs.
    std::size_t jobs = 0;
    GpuSet leased;
    Strings quarantined;
    /// A job had to wait there although nothing in the way is known.
    bool stalled = false;
  };

  struct Candidate {
    std::size_t host = 0;
    /// Empty if it can take the pool's jobs, or may.
    std::string refusal;
    bool ruled_out = false;
    /// What each leases when it starts.
    std::size_t count = 0;
    GpuSet usable;
    std::size_t parked = 0;
  };

  /// Jobs that ask for the same.
  struct Pool {
    plan::Demand demand;
    bool for_span = false;
    std::vector<Candidate> candidates;
    /// How many of those have no refusal.
    std::size_t live = 0;
    /// By their order of arrival.
    std::map<std::size_t, int> queue;
    /// Those that wait at a host for GPUs, and have not begun.
    std::set<int> movable;
    bool recalling = false;
    /// What `changed_waits` last gave as the reason, and to jobs up to which arrival.
    std::string reason_told;
    std::size_t told_up_to = 0;
  };

  struct QueuedJob {
    Pool* pool = nullptr;
    std::size_t arrival = 0;
    /// Null while it is queued.
    Candidate* place = nullptr;
    bool connecting = false;
    bool parked = false;
    bool aside = false;
    bool recalled = false;
    std::size_t promised = 0;
    GpuSet holds;
  };

  void learn_of_new_hosts();
  void assess(const Pool& pool, Candidate& candidate) const;
  void reassess(std::size_t host);
  [[nodiscard]] GpuSet set_of(std::size_t host, const Strings& ids) const;
  void leave_host(int number, QueuedJob& job);
  void set_state(std::size_t host, Use::State state);

  [[nodiscard]] bool is_known(const Pool& pool, const Candidate& candidate) const;
  [[nodiscard]] bool has_room(const Candidate& candidate) const;
  [[nodiscard]] bool is_free(const Candidate& candidate) const;
  [[nodiscard]] Candidate* choose(Pool& pool) const;
  [[nodiscard]] Start start(Pool& pool, Candidate& candidate);
  [[nodiscard]] std::string why_queued(const Pool& pool) const;
  void start_what_can(std::vector<Order>& orders);
  void refuse_all(Pool& pool, std::vector<Order>& orders);
  void survey_for(const Pool& pool, std::vector<Order>& orders);
  void recall_from(Pool& pool, std::vector<Order>& orders);

  Hosts& hosts_;
  std::size_t limit_;
  std::vector<Use> uses_;
  /// By demand, `for_span`, and 0 or the one job that a host has turned down.
  std::map<std::tuple<plan::Demand, bool, int>, Pool> pools_;
  std::map<int, QueuedJob> jobs_;
  std::size_t arrivals_ = 0;
  std::size_t running_ = 0;
  std::size_t surveying_ = 0;
};

}  // namespace heddle::hosts
