#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <thread>

#include "server/github/commit_status.h"
#include "server/github/rate_limit.h"
#include "server/github/rest_api.h"
#include "support/base/clock.h"

namespace heddle::server {

/// Posts one repository's statuses in their order, from a thread of its own. Each status is retried
/// until GitHub accepts it or refuses it for good. The statuses of other commits overtake a status
/// that keeps failing. A status that is still waiting when a later one of its context comes is
/// dropped.
class StatusPoster {
 public:
  struct Target {
    std::string repository;
    std::string api;
    /// The dashboard's address.
    std::string public_url;
  };
  struct Ticket {
    std::size_t number = 0;
    std::string commit;
  };

  /// `limit` is shared by all repositories, as GitHub's is by all tokens of a user.
  StatusPoster(Target target, Token& token, RateLimit& limit);
  StatusPoster(const StatusPoster&) = delete;
  StatusPoster& operator=(const StatusPoster&) = delete;
  ~StatusPoster();

  Ticket post(CommitStatus status);
  /// Returns whether the ticket's status and all earlier ones of its commit are posted or given up.
  [[nodiscard]] bool has_settled(const Ticket& ticket) const;
  [[nodiscard]] std::size_t unsent() const;
  /// Returns why the last try has failed, or an empty string.
  [[nodiscard]] std::string trouble() const;

 private:
  struct Item {
    /// The lowest ticket number of this status and of the statuses that it has replaced.
    std::size_t number;
    CommitStatus status;
    Instant since;
    int failures = 0;
  };
  struct Failure {
    std::string why;
    /// The seconds to wait before the next try, or a negative number to give up.
    double pause;
  };

  void work();
  /// Leaves the status that is to be posted next at the front.
  void choose_next(bool is_held_up);
  [[nodiscard]] std::optional<Failure> send(const Item& item);

  Target target_;
  Token& token_;
  RateLimit& limit_;
  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Item> items_;
  std::size_t issued_ = 0;
  std::string trouble_;
  std::atomic<bool> is_stopping_ = false;
  std::thread thread_;
};

}  // namespace heddle::server
