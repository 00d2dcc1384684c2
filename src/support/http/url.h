#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace heddle::http {

/// The server that a URL names.
struct Url {
  bool secure = false;
  /// The host is in lower case, and an IPv6 address has its brackets.
  std::string host;
  int port = 0;

  /// Returns nothing unless `text` is a well-formed http:// or https:// URL. libcurl reads it, so
  /// the result is the server that a request would reach. Throws `Error` if there is no libcurl.
  [[nodiscard]] static std::optional<Url> parse(std::string_view text);

  [[nodiscard]] std::string host_and_port() const;
  /// Returns the host, with the port unless that is the scheme's usual one.
  [[nodiscard]] std::string host_header() const;
};

}  // namespace heddle::http
