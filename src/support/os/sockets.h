#pragma once

#include <string>
#include <string_view>

#include "support/os/fd.h"

// Stream sockets that close on exec. The functions throw `Error`.
namespace heddle {

struct SocketPair {
  Fd ours;
  Fd theirs;

  [[nodiscard]] static SocketPair open();
};

[[nodiscard]] Fd listen_at(const std::string& path);
[[nodiscard]] Fd accept_one(const Fd& listener);
[[nodiscard]] Fd connect_to(const std::string& path);

struct LoopbackPort {
  Fd socket;
  int number = 0;

  /// Listens on a free port of 127.0.0.1. `failure` begins the error's message.
  [[nodiscard]] static LoopbackPort open(std::string_view failure);
};

}  // namespace heddle
