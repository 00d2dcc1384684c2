#pragma once

#include <condition_variable>
#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

#include "support/http/http_server.h"
#include "support/os/fd.h"

namespace heddle::net {

/// What `work` returns, or 500 with what it throws.
[[nodiscard]] Answer answer_of(const std::function<Answer()>& work);

/// The threads for `Answer::later`.
class SlowAnswers {
 public:
  /// Work whose ticket is dropped before its turn is not done.
  struct Ticket {
    std::function<Answer()> work;
    std::optional<Answer> answer;
  };

  explicit SlowAnswers(std::size_t backlog);
  SlowAnswers(const SlowAnswers&) = delete;
  SlowAnswers& operator=(const SlowAnswers&) = delete;
  /// Waits for the work that has begun.
  ~SlowAnswers();

  /// Null if too much waits already.
  [[nodiscard]] std::shared_ptr<Ticket> order(std::function<Answer()> work);
  [[nodiscard]] std::optional<Answer> take(Ticket& ticket);

  /// Readable from when an answer is ready until `clear_signal`.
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

}  // namespace heddle::net
