#include "support/http/listener.h"

#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <memory>

#include "support/base/error.h"
#include "support/base/text.h"
#include "support/base/units.h"

namespace heddle::http {
namespace {

constexpr std::uint64_t kHighestPort = 65'535;

void set_option(const Fd& socket, int level, int option, int value) {
  ::setsockopt(socket.get(), level, option, &value, sizeof value);
}

/// On failure it is closed, and `failure` is the reason.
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

}  // namespace

Listener Listener::open(const std::string& address) {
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

}  // namespace heddle::http
