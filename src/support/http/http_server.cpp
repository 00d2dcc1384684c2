#include "support/http/http_server.h"

#include <malloc.h>
#include <sys/resource.h>
#include <sys/socket.h>

#include <algorithm>
#include <cerrno>
#include <list>

#include "support/base/text.h"
#include "support/http/listener.h"
#include "support/http/server_connection.h"
#include "support/os/files.h"

namespace heddle::http {
namespace {

/// Those that are connected get their turns in between, so a flood cannot push one out unheard.
constexpr std::size_t kAcceptsPerTurn = 8;
constexpr double kSecondsWithoutDescriptors = 0.1;
constexpr int kLargeBlock = 256 * 1024;

/// Half of the descriptors are left for the rest of the process.
std::size_t affordable_connections() {
  rlimit descriptors{};
  ::getrlimit(RLIMIT_NOFILE, &descriptors);
  return std::max<std::size_t>(descriptors.rlim_cur / 2, 1);
}

}  // namespace

class HttpServer::Loop {
 public:
  Loop(const std::string& address, Handlers handlers, const HttpLimits& limits)
      : listener_(Listener::open(address)),
        server_{std::move(handlers), limits},
        most_connections_(std::min(limits.connections, affordable_connections())) {
    // Left to itself glibc raises this after the first large body, and then keeps their memory.
    ::mallopt(M_MMAP_THRESHOLD, kLargeBlock);
  }

  [[nodiscard]] const Listener& listener() const { return listener_; }

  /// One poll and what follows from it. True if there is something for the caller of `wait`.
  bool turn(const std::vector<int>& others, Instant deadline) {
    const bool accepts = now() >= accepts_from_;
    if (!accepts) deadline = std::min(deadline, accepts_from_);
    std::vector<pollfd> watched;
    for (const auto& connection : connections_) {
      watched.push_back(connection.interest());
      deadline = std::min(deadline, connection.deadline());
    }
    const auto own = watched.size();
    watched.push_back({accepts ? listener_.socket.get() : -1, POLLIN, 0});
    watched.push_back({server_.handler_pool.fd(), POLLIN, 0});
    for (const int fd : others) watched.push_back({fd, POLLIN, 0});
    if (::poll(watched.data(), watched.size(), milliseconds_until(deadline)) < 0) return true;

    if (watched[own + 1].revents != 0) server_.handler_pool.clear_signal();
    bool has_news = false;
    for (auto at = own + 2; at < watched.size(); ++at) has_news |= watched[at].revents != 0;
    std::size_t at = 0;
    for (auto& connection : connections_) has_news |= connection.advance(watched[at++].revents);
    connections_.remove_if(
        [](const ServerConnection& connection) { return connection.is_closed(); });
    bound_memory();
    if (watched[own].revents != 0) accept();
    return has_news;
  }

 private:
  void accept() {
    const auto most = std::clamp<std::size_t>(most_connections_ / 8, 1, kAcceptsPerTurn);
    for (std::size_t count = 0; count < most; ++count) {
      Fd socket(::accept4(listener_.socket.get(), nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK));
      if (!socket) {
        // Lack of descriptors is reported also when nobody is waiting.
        if (count == 0 &&
            (errno == EMFILE || errno == ENFILE || errno == ENOBUFS || errno == ENOMEM))
          free_descriptors();
        return;
      }
      if (connections_.size() >= most_connections_) drop_stalest(0);
      connections_.emplace_back(std::move(socket), server_);
    }
  }

  /// More than one, since answering takes descriptors too.
  void free_descriptors() {
    if (connections_.empty()) accepts_from_ = now() + kSecondsWithoutDescriptors;
    for (auto count = (connections_.size() + 1) / 2; count > 0; --count) drop_stalest(0);
  }

  /// Of those that hold at least `bytes`.
  void drop_stalest(std::size_t bytes) {
    connections_.erase(
        std::ranges::min_element(connections_, {}, [&](const ServerConnection& connection) {
          return connection.held_bytes() >= bytes ? connection.since() : kNever;
        }));
  }

  void bound_memory() {
    const auto limit = server_.limits.buffered_bytes;
    const auto share = limit / most_connections_;
    for (;;) {
      std::size_t held = 0;
      std::size_t large_holders = 0;
      for (const auto& connection : connections_) {
        held += connection.held_bytes();
        if (connection.held_bytes() >= share) ++large_holders;
      }
      most_held_ = std::max(most_held_, held);
      if (most_held_ > kMebibyte && held < most_held_ / 4) {
        static_cast<void>(::malloc_trim(0));
        most_held_ = held;
      }
      // One answer may be larger than the limit, or it could never be given.
      if (held <= limit || large_holders <= 1) return;
      drop_stalest(share);
    }
  }

  Listener listener_;
  ServerConnection::Server server_;
  std::size_t most_connections_;
  std::list<ServerConnection> connections_;
  Instant accepts_from_ = 0;
  /// Since memory was last given back.
  std::size_t most_held_ = 0;
};

HttpServer::HttpServer(const std::string& address, Handlers handlers, const HttpLimits& limits)
    : loop_(std::make_unique<Loop>(address, std::move(handlers), limits)) {}

HttpServer::~HttpServer() = default;

std::string HttpServer::address() const {
  return loop_->listener().address;
}

bool HttpServer::is_loopback() const {
  return loop_->listener().is_loopback;
}

void HttpServer::wait(const std::vector<int>& others, Instant deadline) {
  while (!loop_->turn(others, deadline) && now() < deadline) continue;
}

}  // namespace heddle::http
