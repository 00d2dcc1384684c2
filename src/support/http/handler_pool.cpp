#include "support/http/handler_pool.h"

#include <sys/eventfd.h>

#include <system_error>
#include <utility>

#include "support/base/error.h"
#include "support/os/process.h"

namespace heddle::http {
namespace {

constexpr std::size_t kThreads = 2;

}  // namespace

Response answer_of(const std::function<Response()>& work) {
  try {
    return work();
  } catch (const std::exception& error) {
    return Response::text(kInternalError, error.what());
  }
}

HandlerPool::HandlerPool(std::size_t backlog)
    : backlog_(backlog), signal_(::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {
  if (!signal_) throw_errno("cannot make an event descriptor");
}

HandlerPool::~HandlerPool() {
  {
    const std::scoped_lock held(mutex_);
    is_stopping_ = true;
  }
  changed_.notify_all();
  for (auto& thread : threads_) thread.join();
}

std::shared_ptr<HandlerPool::Ticket> HandlerPool::submit(std::function<Response()> work) {
  start_threads();
  const std::scoped_lock held(mutex_);
  std::erase_if(waiting_, [](const auto& ticket) { return ticket.expired(); });
  if (threads_.empty() || waiting_.size() >= backlog_) return nullptr;
  auto ticket = std::make_shared<Ticket>();
  ticket->work = std::move(work);
  waiting_.push_back(ticket);
  changed_.notify_one();
  return ticket;
}

std::optional<Response> HandlerPool::take(Ticket& ticket) {
  const std::scoped_lock held(mutex_);
  return std::exchange(ticket.response, std::nullopt);
}

void HandlerPool::clear_signal() const {
  eventfd_t count = 0;
  ::eventfd_read(signal_.get(), &count);
}

void HandlerPool::start_threads() {
  if (threads_.size() == kThreads) return;
  const SignalsBlocked blocked;
  try {
    while (threads_.size() < kThreads) threads_.emplace_back([this] { work(); });
  } catch (const std::system_error&) {
    return;  // The next call of `submit` tries again.
  }
}

void HandlerPool::work() {
  std::unique_lock held(mutex_);
  for (;;) {
    changed_.wait(held, [this] { return is_stopping_ || !waiting_.empty(); });
    if (is_stopping_) return;
    const auto ticket = waiting_.front().lock();
    waiting_.pop_front();
    if (!ticket) continue;
    held.unlock();
    Response response{.later = std::exchange(ticket->work, nullptr)};
    while (response.later) response = answer_of(response.later);
    held.lock();
    ticket->response = std::move(response);
    ::eventfd_write(signal_.get(), 1);
  }
}

}  // namespace heddle::http
