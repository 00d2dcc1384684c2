#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "gpu/lease/dead_lease_cleaner.h"
#include "gpu/lease/lease.h"
#include "gpu/lease/quarantine.h"
#include "gpu/lease/queue.h"
#include "gpu/lease/slot.h"

namespace heddle::lease {

/// This hint follows the reason of a wait that `--share-gpu` would avoid.
constexpr std::string_view kShareGpuHint = " (--share-gpu goes ahead anyway)";

/// A request that waits in the machine's queue for GPUs, a slot or both. A claim holds nothing
/// until it can have everything, so claims cannot deadlock. docs/reference/leases.md describes the
/// queue.
class Claim {
 public:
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

  struct Outcome {
    bool granted = false;
    /// The lease; null unless GPUs were granted.
    std::unique_ptr<Lease> lease;
    /// The reason why waiting cannot help, if too many of the GPUs are quarantined or are in the
    /// compute mode Prohibited.
    std::string refusal;
  };

  /// `slot` may be null. If the slot is already held, it is released only if the claim has to wait.
  Claim(LockFolder& folder, std::string holder, protocol::GpuRequest request, Slot* slot);

  /// Waits until the claim is granted or refused, or `waiter` gives up. Throws `Error` if GPUs are
  /// asked for and the lock folder cannot be used.
  [[nodiscard]] Outcome wait(Waiter& waiter);

 private:
  struct Candidate {
    Lease::Item item;
    std::string name;
    /// Who holds the GPU, or why it cannot be used, as of the last `look`; empty if it is free.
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

  /// An earlier claim that is sure to be served first, so that this claim needs to watch nothing
  /// else.
  struct Leader {
    std::string name;
    Fd fifo;
  };

  /// Tries once to take everything. Returns what the claim must wait for, or nothing once `outcome`
  /// is final.
  [[nodiscard]] std::optional<protocol::JobWaiting> attempt(Waiter& waiter, Outcome& outcome);
  /// Sleeps until the next attempt is worth making. Returns false if the waiter gives up, as do
  /// `follow` and `watch_folder`.
  [[nodiscard]] bool rest(Waiter& waiter);
  [[nodiscard]] bool follow(const Leader& leader, Waiter& waiter);
  [[nodiscard]] bool watch_folder(Waiter& waiter);
  /// Returns whether so many claims are ahead that no released GPU can go to this claim yet.
  [[nodiscard]] bool is_far_back() const;
  /// Returns a text that is cheap to compute, and that changes when a GPU or slot that this claim
  /// needs is released.
  [[nodiscard]] std::string circumstances() const;
  /// Returns whether an obstacle that the last `look` found may have gone without a change in
  /// `circumstances`.
  [[nodiscard]] bool has_obstacle_gone() const;
  static void examine(Candidate& candidate, Waiter& waiter);
  void inspect_after(const Ticket& dead, Waiter& waiter);
  [[nodiscard]] std::string check_health(const gpu::Gpu& gpu, Waiter& waiter) const;
  /// Lifts the quarantines of GPUs whose memory is back. Returns the quarantines that waiting will
  /// not end.
  [[nodiscard]] Quarantine review_quarantine(Waiter& waiter);
  /// Checks a GPU that is quarantined for missing memory. Returns whether the memory is lost.
  [[nodiscard]] bool review_memory(Candidate& candidate, const Verdict& verdict, Waiter& waiter);
  /// Returns the text for `Outcome::refusal`, or an empty string if waiting can help.
  [[nodiscard]] std::string refusal(const Quarantine& quarantined) const;
  /// Reads the locks and the queue, and works out this claim's turn. Sets `tickets` to the tickets
  /// of all other claims. This function and the rest down to `grant` need the folder's `Guard`.
  [[nodiscard]] Turn look(const Quarantine& quarantined, std::vector<Ticket>& tickets);
  void choose_leader(const std::vector<Ticket>& tickets);
  /// Sets `candidate.state`. Returns whether the GPU is worth queueing for.
  bool assess(Candidate& candidate, bool locked, const std::vector<Ticket>& tickets) const;
  [[nodiscard]] std::optional<protocol::JobWaiting> obstacle(const Turn& turn);
  void publish();
  [[nodiscard]] std::unique_ptr<Lease> grant(const Strings& names);
  [[nodiscard]] Candidate& candidate(const std::string& name);

  LockFolder& folder_;
  protocol::GpuRequest request_;
  Slot* slot_;
  std::unique_ptr<OwnTicket> ticket_;
  DeadLeaseCleaner cleaner_;
  std::vector<Candidate> candidates_;

  // The remaining members hold what the last `look` found.
  /// The value of `Turn::ahead_for_gpus`.
  Strings ahead_;
  std::size_t queue_size_ = 0;
  std::optional<Leader> leader_;
  std::string circumstances_;
  std::string shortage_;
  /// Whether nothing was left to clean up after a dead holder.
  bool is_settled_ = false;
  /// The number of attempts in a row that could not get the folder's `Guard`.
  int refusals_of_guard_ = 0;
};

/// Returns why `count` of the `candidates` can never be leased together, with the remedy. Returns
/// an empty string if they can.
[[nodiscard]] std::string quarantine_refusal(const gpu::Gpus& candidates, std::size_t count,
                                             const Quarantine& quarantined);

}  // namespace heddle::lease
