#pragma once

#include <string>

#include "base/fd.h"

// Unix stream sockets that close on exec. All of these throw `Error`.
namespace heddle {

struct SocketPair {
  Fd ours;
  Fd theirs;

  [[nodiscard]] static SocketPair open();
};

[[nodiscard]] Fd listen_at(const std::string& path);
[[nodiscard]] Fd accept_one(const Fd& listener);
[[nodiscard]] Fd connect_to(const std::string& path);

}  // namespace heddle
