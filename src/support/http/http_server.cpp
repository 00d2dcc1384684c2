#include "support/http/http_server.h"

#include <malloc.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/resource.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <list>

#include "support/base/error.h"
#include "support/base/text.h"
#include "support/base/units.h"
#include "support/http/server_connection.h"
#include "support/os/files.h"

namespace heddle::http {

/// A listening TCP socket that never blocks.
struct Listener {
  Fd socket;
  /// The numeric address, with the port that the socket is bound to.
  std::string address;
  bool is_loopback = false;
};

namespace {

/// Open connections are served between these batches, so a flood cannot evict one unread.
constexpr std::size_t kAcceptsPerTurn = 8;
constexpr double kSecondsWithoutDescriptors = 0.1;
constexpr int kLargeBlock = 256 * 1024;

void set_option(const Fd& socket, int level, int option, int value) {
  ::setsockopt(socket.get(), level, option, &value, sizeof value);
}

/// On failure, returns a closed descriptor and sets `failure` to the error number.
Fd listen_on(const addrinfo& address, int& failure) {
  Fd socket(::socket(address.ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  if (socket) {
    set_option(socket, SOL_SOCKET, SO_REUSEADDR, 1);
    set_option(socket, IPPROTO_TCP, TCP_NODELAY, 1);  // its connections inherit this
    if (address.ai_family == AF_INET6) set_option(socket, IPPROTO_IPV6, IPV6_V6ONLY, 0);
    if (::bind(socket.get(), address.ai_addr, address.ai_addrlen) == 0 &&
        ::listen(socket.get(), SOMAXCONN) == 0)
      return socket;
  }
  failure = errno;
  return {};
}

Listener described(Fd socket) {
  sockaddr_storage bound{};
  socklen_t size = sizeof bound;
  auto* const address = reinterpret_cast<sockaddr*>(&bound);
  std::array<char, NI_MAXHOST> host{};
  std::array<char, NI_MAXSERV> port{};
  if (::getsockname(socket.get(), address, &size) != 0 ||
      ::getnameinfo(address, size, host.data(), host.size(), port.data(), port.size(),
                    NI_NUMERICHOST | NI_NUMERICSERV) != 0)
    throw_errno("cannot learn the address that is listened on");
  const std::string name = host.data();
  return {std::move(socket),
          cat(contains(name, ":") ? cat('[', name, ']') : name, ':', port.data()),
          name == "::1" || without_prefix(name, "::ffff:").starts_with("127.")};
}

Listener open_listener(const std::string& address) {
  constexpr std::uint64_t kHighestPort = 65'535;
  const auto refusal = [&](std::string_view cause) {
    return InvalidInput(cat("cannot listen on ", quote(address), ": ", cause));
  };
  const auto colon = address.rfind(':');
  const auto port = colon == std::string::npos ? "" : address.substr(colon + 1);
  auto host = address.substr(0, colon);
  const bool has_brackets = host.starts_with('[') && host.ends_with(']') && host.size() > 2;
  if (has_brackets) host = host.substr(1, host.size() - 2);
  if (parse_unsigned(port).value_or(kHighestPort + 1) > kHighestPort ||
      (!has_brackets && contains(host, ":")))
    throw refusal("write HOST:PORT, [IPV6]:PORT or :PORT, with a port up to 65535");

  int failure = 0;
  for (const auto& name : host.empty() ? Strings{"::", "0.0.0.0"} : Strings{host}) {
    const addrinfo hints{.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
    addrinfo* first = nullptr;
    if (const int code = ::getaddrinfo(name.c_str(), port.c_str(), &hints, &first); code != 0)
      throw refusal(::gai_strerror(code));
    const std::unique_ptr<addrinfo, void (*)(addrinfo*)> found(first, ::freeaddrinfo);
    for (const auto* each = found.get(); each != nullptr; each = each->ai_next) {
      if (auto socket = listen_on(*each, failure)) return described(std::move(socket));
      if (failure == EADDRINUSE)
        throw refusal("another program listens there; stop it, or choose another port");
    }
  }
  throw refusal(std::strerror(failure));
}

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
      : listener_(open_listener(address)),
        server_{std::move(handlers), limits},
        most_connections_(std::min(limits.connections, affordable_connections())) {
    // By default glibc raises this threshold after a large body, and then keeps such memory.
    ::mallopt(M_MMAP_THRESHOLD, kLargeBlock);
  }

  [[nodiscard]] const Listener& listener() const { return listener_; }

  /// Polls once and serves what is ready. Returns true if `wait` should return to its caller.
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
    bool should_return = false;
    for (auto at = own + 2; at < watched.size(); ++at) should_return |= watched[at].revents != 0;
    std::size_t at = 0;
    for (auto& connection : connections_)
      should_return |= connection.advance(watched[at++].revents);
    connections_.remove_if(
        [](const ServerConnection& connection) { return connection.is_closed(); });
    bound_memory();
    if (watched[own].revents != 0) accept();
    return should_return;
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

  /// Closes half of the connections, since answering a request takes descriptors too.
  void free_descriptors() {
    if (connections_.empty()) accepts_from_ = now() + kSecondsWithoutDescriptors;
    for (auto count = (connections_.size() + 1) / 2; count > 0; --count) drop_stalest(0);
  }

  /// Closes the connection that has waited longest among those that hold at least `bytes`.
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
  /// The most bytes held since memory was last returned to the system.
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
