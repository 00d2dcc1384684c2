#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "support/base/clock.h"
#include "support/http/http_client.h"
#include "support/http/url.h"
#include "support/os/fd.h"

struct ssl_st;

namespace heddle::http {

/// A TCP connection, perhaps with TLS, all of whose waits end at one deadline. It throws as `send`.
class Connection {
 public:
  /// `peer` is what errors call the other end.
  Connection(const Url& address, std::string_view peer, double timeout_seconds,
             StopCheck check_for_stop);

  /// Speaks TLS from here on, if the server's certificate is trusted and is for `host`.
  void secure(const std::string& host, const StringMap& environment);

  /// Stops early if the other end no longer listens. It may have answered all the same.
  void write(std::string_view bytes);
  /// Empty at the end of input.
  [[nodiscard]] std::string read();

 private:
  struct FreeTls {
    void operator()(ssl_st* tls) const;
  };

  /// Throws if the time is up or the caller wants to stop.
  void check() const;
  /// False if `events` have not come by `until`.
  bool wait(int fd, short events, Instant until = kNever) const;
  /// Waits for what the last call has lacked, or returns false if that has failed for good.
  [[nodiscard]] bool wait_to_repeat(long result, short events) const;

  double timeout_seconds_;
  Instant deadline_;
  StopCheck check_for_stop_;
  Fd socket_;
  std::unique_ptr<ssl_st, FreeTls> tls_;
};

}  // namespace heddle::http
