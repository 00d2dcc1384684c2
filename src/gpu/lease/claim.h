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

/// Waits in the machine's queue for GPUs, a slot or both. It holds nothing until it has everything,
/// so claims cannot deadlock.
class Claim {
 public:
  /// The caller's side of a wait.
  class Waiter {
   public:
    virtual ~Waiter() = default;
    /// Called at first, and now and then if the reason has changed.
    virtual void explain(const protocol::JobWaiting& why) = 0;
    virtual void found_faulty(const protocol::GpuQuarantined& gpu) = 0;
    /// Returns when `fd` is readable, or at `deadline`. False to give up.
    [[nodiscard]] virtual bool sleep(int fd, Instant deadline) = 0;
  };

  struct Outcome {
    bool granted = false;
    /// If GPUs were granted.
    std::unique_ptr<Lease> lease;
    /// Why no wait can help: too many of the GPUs are quarantined or admit no program.
    std::string refusal;
  };

  /// `slot` may be null. One that is held already is given up only if the claim has to wait.
  Claim(LockFolder& folder, std::string holder, protocol::GpuRequest request, Slot* slot);

  /// Throws `Error` if GPUs are asked for and the lock folder cannot be used.
  [[nodiscard]] Outcome wait(Waiter& waiter);

 private:
  struct Candidate {
    Lease::Item item;
    std::string name;
    /// Who has it, or why it cannot be used, as of the last look.
    std::string state;
    /// Work that has no lease is on it.
    bool busy = false;
    /// The driver has been asked since this attempt began.
    bool examined = false;
    /// Its compute mode admits no program.
    bool prohibited = false;
    /// It has a quarantine for memory, which may yet come back.
    bool awaits_memory = false;
  };

  /// An earlier claim that is sure to go first, so that this one need watch nothing else.
  struct Leader {
    std::string name;
    Fd fifo;
  };

  /// Returns what it waits for; nothing once `outcome` is final.
  [[nodiscard]] std::optional<protocol::JobWaiting> attempt(Waiter& waiter, Outcome& outcome);
  /// Until the next attempt is worth making. False to give up.
  [[nodiscard]] bool rest(Waiter& waiter);
  [[nodiscard]] bool follow(const Leader& leader, Waiter& waiter);
  [[nodiscard]] bool watch_folder(Waiter& waiter);
  /// Whether so many are ahead that no hand-over can be this claim's turn.
  [[nodiscard]] bool is_far_back() const;
  /// Text that is cheap to make, and changes when a holder of what it needs lets go.
  [[nodiscard]] std::string circumstances() const;
  /// Whether something else may have ended that the last look found in the way.
  [[nodiscard]] bool has_obstacle_gone() const;
  static void examine(Candidate& candidate, Waiter& waiter);
  void inspect_after(const Ticket& dead, Waiter& waiter);
  [[nodiscard]] std::string check_health(const gpu::Gpu& gpu, Waiter& waiter) const;
  /// Lifts the quarantines of GPUs whose memory is back, and returns those that no wait will end.
  [[nodiscard]] Quarantine review_quarantine(Waiter& waiter);
  /// Returns whether the memory is lost.
  [[nodiscard]] bool review_memory(Candidate& candidate, const Verdict& verdict, Waiter& waiter);
  /// As `Outcome::refusal`; empty if a wait can help.
  [[nodiscard]] std::string refusal(const Quarantine& quarantined) const;
  /// Under a guard, as are those below. Sets `tickets` to those of all others.
  [[nodiscard]] Turn look(const Quarantine& quarantined, std::vector<Ticket>& tickets);
  void choose_leader(const std::vector<Ticket>& tickets);
  /// Sets its state. Returns whether it is worth queueing for.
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

  // The rest is as of the last look.
  /// As `Turn::ahead_for_gpus`.
  Strings ahead_;
  std::size_t queue_size_ = 0;
  std::optional<Leader> leader_;
  std::string circumstances_;
  std::string shortage_;
  /// It found nothing left of a dead holder.
  bool is_settled_ = false;
  /// How many attempts in a row have not got the guard.
  int refusals_of_guard_ = 0;
};

/// Why `count` of these GPUs can never be had, with the remedy; empty if they can.
[[nodiscard]] std::string quarantine_refusal(const gpu::Gpus& candidates, std::size_t count,
                                             const Quarantine& quarantined);

}  // namespace heddle::lease
