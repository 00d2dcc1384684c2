#pragma once

#include <string>

#include "support/os/fd.h"

namespace heddle::http {

/// A listening TCP socket that never blocks.
struct Listener {
  Fd socket;
  /// In numbers, with the port that it has got.
  std::string address;
  bool is_loopback = false;

  /// Takes an address as `HttpServer` does. Throws `InvalidInput`.
  [[nodiscard]] static Listener open(const std::string& address);
};

}  // namespace heddle::http
