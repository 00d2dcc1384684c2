#include "job/actions_api/http_server.h"

#include <poll.h>
#include <sys/socket.h>

#include <system_error>

#include "support/base/error.h"
#include "support/os/process.h"
#include "support/os/sockets.h"

namespace heddle::actions_api {
namespace {

/// Bounds the memory for buffers. Further clients wait in the listener's queue.
constexpr std::size_t kMaxThreads = 64;
constexpr timeval kLongestSilence = {120, 0};

}  // namespace

Listener Listener::open() {
  auto port = LoopbackPort::open("the cache and artifact service cannot listen on 127.0.0.1");
  return {std::move(port.socket), cat("http://127.0.0.1:", port.number)};
}

HttpServer::HttpServer(const Listener& listener, Handler handler)
    : listener_(listener.socket.get()), handler_(std::move(handler)) {
  const std::scoped_lock lock(mutex_);
  add_thread();
  if (threads_.empty()) throw Error("the cache and artifact service cannot start a thread");
}

HttpServer::~HttpServer() {
  {
    const std::scoped_lock lock(mutex_);
    stopping_ = true;
    ::shutdown(listener_, SHUT_RDWR);
    for (const int connection : connections_) ::shutdown(connection, SHUT_RDWR);
  }
  for (auto& thread : threads_) thread.join();
}

void HttpServer::add_thread() {
  const SignalsBlocked blocked;
  try {
    threads_.emplace_back([this] { serve(); });
  } catch (const std::system_error&) {
    return;  // the threads that there are will get to every client
  }
}

bool HttpServer::admit(int connection) {
  const std::scoped_lock lock(mutex_);
  if (stopping_) return false;
  if (connection < 0) return true;
  connections_.insert(connection);
  if (connections_.size() == threads_.size() && threads_.size() < kMaxThreads) add_thread();
  return true;
}

void HttpServer::serve() {
  while (true) {
    const Fd connection(::accept4(listener_, nullptr, nullptr, SOCK_CLOEXEC));
    if (!admit(connection.get())) return;
    if (!connection) {
      ::poll(nullptr, 0, 10);  // out of descriptors, most likely
      continue;
    }
    ::setsockopt(connection.get(), SOL_SOCKET, SO_RCVTIMEO, &kLongestSilence,
                 sizeof kLongestSilence);
    answer_one_request(connection.get(), handler_);
    const std::scoped_lock lock(mutex_);
    connections_.erase(connection.get());
  }
}

}  // namespace heddle::actions_api
