#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "support/base/clock.h"
#include "support/http/http_fields.h"
#include "support/http/message.h"

namespace heddle::http {

struct HttpLimits {
  /// At either of these two limits, the connection that has waited longest is closed.
  std::size_t connections = 512;
  std::size_t buffered_bytes = std::size_t{64} << 20U;
  /// How many calls of `Response::later` may wait. Further requests get a 503.
  std::size_t backlog = 64;
  double idle_seconds = 60;
  double head_seconds = 10;
  /// The time for a body or a response, in addition to what its size takes at `bytes_per_second`.
  double transfer_seconds = 20;
  double bytes_per_second = 128 * 1024;
};

/// An HTTP/1.1 server for a poll loop. No client can make it wait, or keep others out by being
/// slow.
class HttpServer {
 public:
  struct Handlers {
    /// Returns the most bytes that the body may have. It is called when only the head has arrived.
    std::function<std::size_t(const Request&)> body_limit;
    /// This handler is called within `wait`. An exception from it becomes a 500.
    std::function<Response(Request)> response;
  };

  /// `address` is "HOST:PORT", "[IPV6]:PORT" or ":PORT"; port 0 is any. Throws `InvalidInput`.
  HttpServer(const std::string& address, Handlers handlers, const HttpLimits& limits = {});
  HttpServer(const HttpServer&) = delete;
  HttpServer& operator=(const HttpServer&) = delete;
  ~HttpServer();

  /// Returns the numeric address, with the port that the server is bound to.
  [[nodiscard]] std::string address() const;
  [[nodiscard]] bool is_loopback() const;

  /// Serves until one of `others` is readable, a request has been answered, or `deadline` comes.
  void wait(const std::vector<int>& others, Instant deadline);

 private:
  class Loop;
  std::unique_ptr<Loop> loop_;
};

}  // namespace heddle::http
