#pragma once

#include <condition_variable>
#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

#include "support/http/message.h"
#include "support/os/fd.h"

namespace heddle::http {

/// Returns the response of `work`, or a 500 with the message of the exception that it throws.
[[nodiscard]] Response answer_of(const std::function<Response()>& work);

/// The threads for `Response::later`.
class HandlerPool {
 public:
  /// Work whose ticket is dropped before its turn is not done.
  struct Ticket {
    std::function<Response()> work;
    std::optional<Response> response;
  };

  explicit HandlerPool(std::size_t backlog);
  HandlerPool(const HandlerPool&) = delete;
  HandlerPool& operator=(const HandlerPool&) = delete;
  /// Waits for the work that has begun.
  ~HandlerPool();

  /// Returns null if too much work is waiting already.
  [[nodiscard]] std::shared_ptr<Ticket> submit(std::function<Response()> work);
  [[nodiscard]] std::optional<Response> take(Ticket& ticket);

  /// The descriptor is readable from when a response is ready until `clear_signal`.
  [[nodiscard]] int fd() const { return signal_.get(); }
  void clear_signal() const;

 private:
  void start_threads();
  void work();

  std::size_t backlog_;
  Fd signal_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::weak_ptr<Ticket>> waiting_;
  std::vector<std::thread> threads_;
  bool is_stopping_ = false;
};

}  // namespace heddle::http
