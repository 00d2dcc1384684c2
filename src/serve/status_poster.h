#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <set>
#include <thread>

#include "base/clock.h"
#include "serve/github.h"
#include "serve/statuses.h"

namespace heddle::serve {

/// Posts one repository's statuses in their order, from a thread of its own. It tries each until
/// GitHub takes it, or has said that it never will. Other commits' pass one that keeps failing.
class StatusPoster {
 public:
  struct Setting {
    std::string repository;
    std::string api;
    /// The dashboard's address.
    std::string public_url;
  };
  using Ticket = std::size_t;

  StatusPoster(Setting setting, Token& token);
  StatusPoster(const StatusPoster&) = delete;
  StatusPoster& operator=(const StatusPoster&) = delete;
  ~StatusPoster();

  Ticket post(Status status);
  /// Whether that one, and all before it of its commit, are settled.
  [[nodiscard]] bool has_settled(Ticket ticket) const;
  [[nodiscard]] std::size_t unsent() const;
  /// Why the last try has failed; empty if it has not.
  [[nodiscard]] std::string trouble() const;

 private:
  struct Item {
    Ticket ticket;
    Status status;
    Instant since;
    int failures = 0;
  };
  struct Failure {
    std::string why;
    /// Negative to give up.
    double pause;
  };

  void work();
  [[nodiscard]] std::optional<Failure> send(const Item& item);

  Setting setting_;
  Token& token_;
  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Item> items_;
  std::set<Ticket> unsettled_;
  Ticket issued_ = 0;
  std::string trouble_;
  std::atomic<bool> is_stopping_ = false;
  std::thread thread_;
};

}  // namespace heddle::serve
