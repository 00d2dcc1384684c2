#include "support/os/sockets.h"

#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <array>

#include "support/base/error.h"
#include "support/base/text.h"

namespace heddle {
namespace {

Fd attach(const std::string& path, int (*how)(int, const sockaddr*, socklen_t)) {
  sockaddr_un address{AF_UNIX, {}};
  if (path.size() >= sizeof address.sun_path)
    throw Error(cat(path, " is too long a path for a socket"));
  path.copy(address.sun_path, path.size());
  Fd socket(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  if (!socket ||
      how(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0)
    throw_errno("cannot open a socket");
  return socket;
}

}  // namespace

SocketPair SocketPair::open() {
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    throw_errno("cannot open a socket");
  return {Fd(ends[0]), Fd(ends[1])};
}

Fd listen_at(const std::string& path) {
  Fd socket = attach(path, ::bind);
  if (::listen(socket.get(), 4) != 0) throw_errno("cannot listen on a socket");
  return socket;
}

Fd accept_one(const Fd& listener) {
  Fd socket(::accept4(listener.get(), nullptr, nullptr, SOCK_CLOEXEC));
  if (!socket) throw_errno("cannot accept a connection");
  return socket;
}

Fd connect_to(const std::string& path) {
  return attach(path, ::connect);
}

LoopbackPort LoopbackPort::open(std::string_view failure) {
  Fd socket(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  sockaddr_in address{};
  address.sin_family = AF_INET;
  address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  socklen_t size = sizeof address;
  if (!socket || ::bind(socket.get(), generic, size) != 0 ||
      ::listen(socket.get(), SOMAXCONN) != 0 || ::getsockname(socket.get(), generic, &size) != 0) {
    throw_errno(failure);
  }
  return {std::move(socket), ntohs(address.sin_port)};
}

}  // namespace heddle
