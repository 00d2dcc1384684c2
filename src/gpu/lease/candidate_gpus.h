#pragma once

#include <set>
#include <string>
#include <vector>

#include "gpu/lease/dead_lease_cleaner.h"
#include "gpu/lease/lease.h"
#include "gpu/lease/quarantine.h"

namespace heddle::lease {

/// This hint follows the reason of a wait that `--share-gpu` would avoid.
constexpr std::string_view kShareGpuHint = " (--share-gpu goes ahead anyway)";

/// The callbacks through which a claim reports to its caller and sleeps.
class Waiter {
 public:
  virtual ~Waiter() = default;
  /// Reports why the claim waits: once when the wait begins, and from time to time if the reason
  /// has changed.
  virtual void explain(const protocol::JobWaiting& why) = 0;
  virtual void found_faulty(const protocol::GpuQuarantined& gpu) = 0;
  /// Sleeps until `fd` is readable or `deadline` has come. Returns false to give up the wait.
  [[nodiscard]] virtual bool sleep(int fd, Instant deadline) = 0;
};

/// The GPUs that one claim may get, with their health and availability. GPUs are named by their
/// lock names. A function that takes a `Waiter` asks a driver or reads the home folder, which can
/// hang, so it must not be called under the folder's `Guard`.
class CandidateGpus {
 public:
  CandidateGpus(const LockFolder& folder, protocol::GpuRequest request);

  [[nodiscard]] Strings names() const;

  /// Marks all GPUs as not examined, and examines again those that were busy or prohibited.
  void begin_attempt(Waiter& waiter);
  /// Asks the driver about each of the named GPUs that has not been examined in this attempt.
  void examine(const Strings& names, Waiter& waiter);
  [[nodiscard]] bool are_examined(const Strings& names) const;
  /// Checks the GPUs of a dead holder, and quarantines the faulty ones.
  void inspect_after(const Ticket& dead, Waiter& waiter);
  /// Lifts the quarantines of GPUs whose memory is back. Returns the quarantines that waiting will
  /// not end.
  [[nodiscard]] Quarantine review_quarantine(Waiter& waiter);
  /// Returns why the request can never be granted, or an empty string if waiting can help.
  [[nodiscard]] std::string refusal(const Quarantine& quarantined) const;

  /// Works out the state of each GPU. `taken` has the GPUs that are held, and gains all others that
  /// are not free. Returns the sets of GPUs that are worth queueing for, for `Ticket::wants`.
  [[nodiscard]] std::vector<Strings> assess(const Quarantine& quarantined,
                                            const std::vector<Ticket>& tickets,
                                            const DeadLeaseCleaner& cleaner,
                                            std::set<std::string>& taken);
  /// Returns the states that `assess` found, or an empty string if all GPUs are free.
  [[nodiscard]] std::string describe_states() const;
  /// Returns whether a GPU may have become free without a change in the lock folder.
  [[nodiscard]] bool may_have_become_free() const;
  /// Moves a GPU out, for the lease.
  [[nodiscard]] Lease::Item take(const std::string& name);

 private:
  struct Candidate {
    Lease::Item item;
    std::string name;
    /// Who holds the GPU, or why it cannot be used, as of the last `assess`; empty if it is free.
    std::string state;
    /// Whether compute work that has no lease is running on the GPU.
    bool busy = false;
    /// Whether the driver has been asked about the GPU since this attempt began.
    bool examined = false;
    /// Whether the GPU is in the compute mode Prohibited.
    bool prohibited = false;
    /// Whether the GPU is quarantined for missing memory that may still come back.
    bool awaits_memory = false;
  };

  [[nodiscard]] std::string check_health(const gpu::Gpu& gpu, Waiter& waiter) const;
  /// Checks a GPU that is quarantined for missing memory. Returns whether the memory is lost.
  [[nodiscard]] bool review_memory(Candidate& candidate, const Verdict& verdict, Waiter& waiter);
  /// Sets `candidate.state`. Returns whether the GPU is worth queueing for.
  static bool update_state(Candidate& candidate, bool locked, const std::vector<Ticket>& tickets,
                           const DeadLeaseCleaner& cleaner);

  const LockFolder& folder_;
  protocol::GpuRequest request_;
  std::vector<Candidate> candidates_;
};

/// Returns why `count` of the `candidates` can never be leased together, with the remedy. Returns
/// an empty string if they can.
[[nodiscard]] std::string quarantine_refusal(const gpu::Gpus& candidates, std::size_t count,
                                             const Quarantine& quarantined);

}  // namespace heddle::lease
