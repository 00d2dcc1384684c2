#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "gpu/lease/candidate_gpus.h"
#include "gpu/lease/slot.h"

namespace heddle::lease {

/// A request that waits in the machine's queue for GPUs, a slot or both. A claim holds nothing
/// until it can have everything, so claims cannot deadlock. docs/reference/leases.md describes the
/// queue.
class Claim {
 public:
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
  [[nodiscard]] bool sleep_until_retry(Waiter& waiter);
  [[nodiscard]] bool follow(const Leader& leader, Waiter& waiter);
  [[nodiscard]] bool watch_folder(Waiter& waiter);
  /// Returns whether so many claims are ahead that no released GPU can go to this claim yet.
  [[nodiscard]] bool is_far_back() const;
  /// Returns a text that is cheap to compute, and that changes when a GPU or slot that this claim
  /// needs is released.
  [[nodiscard]] std::string holder_counts() const;
  /// Returns whether an obstacle that the last `look` found may have gone without a change in
  /// `holder_counts`.
  [[nodiscard]] bool has_obstacle_gone() const;
  /// Reads the locks and the queue, and works out this claim's turn. Sets `tickets` to the tickets
  /// of all other claims. This function and the rest down to `grant` need the folder's `Guard`.
  [[nodiscard]] Turn look(const Quarantine& quarantined, std::vector<Ticket>& tickets);
  void choose_leader(const std::vector<Ticket>& tickets);
  [[nodiscard]] std::optional<protocol::JobWaiting> obstacle(const Turn& turn);
  void publish();
  [[nodiscard]] std::unique_ptr<Lease> grant(const Strings& names);

  LockFolder& folder_;
  protocol::GpuRequest request_;
  Slot* slot_;
  std::unique_ptr<OwnTicket> ticket_;
  DeadLeaseCleaner cleaner_;
  CandidateGpus candidates_;

  // The remaining members hold what the last `look` found.
  /// The value of `Turn::ahead_for_gpus`.
  Strings ahead_;
  std::size_t queue_size_ = 0;
  std::optional<Leader> leader_;
  std::string holder_counts_;
  std::string shortage_;
  /// Whether nothing was left to clean up after a dead holder.
  bool is_settled_ = false;
  /// The number of attempts in a row that could not get the folder's `Guard`.
  int guard_failures_ = 0;
};

}  // namespace heddle::lease
