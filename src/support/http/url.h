#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "support/os/environment.h"

namespace heddle::http {

struct Url {
  bool secure = false;
  /// "name:password", decoded; or empty.
  std::string credentials;
  /// In lower case, and an IPv6 address without its brackets.
  std::string host;
  int port = 0;
  /// The path and the query.
  std::string target;

  /// Nothing unless it is a well-formed http:// or https:// URL.
  [[nodiscard]] static std::optional<Url> parse(std::string_view text);

  [[nodiscard]] std::string host_and_port() const;
  /// The same, less a port that goes without saying.
  [[nodiscard]] std::string host_header() const;
};

/// The proxy that the variables name for `url`. Throws `Error` if it cannot be used.
[[nodiscard]] std::optional<Url> proxy_for(const Url& url, const StringMap& environment);

}  // namespace heddle::http
