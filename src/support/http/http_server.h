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
  /// At either of these the stalest connection is closed.
  std::size_t connections = 512;
  std::size_t buffered_bytes = std::size_t{64} << 20U;
  /// Of `Response::later`. Beyond it the answer is 503.
  std::size_t backlog = 64;
  double idle_seconds = 60;
  double head_seconds = 10;
  /// For a body or an answer, beside what its size takes at `bytes_per_second`.
  double transfer_seconds = 20;
  double bytes_per_second = 128 * 1024;
};

/// An HTTP/1.1 server for a poll loop. No client can make it wait, or keep others out by being
/// slow.
class HttpServer {
 public:
  struct Handlers {
    /// The most bytes that the body may have. It is asked when only the head has come.
    std::function<std::size_t(const Request&)> body_limit;
    /// Called within `wait`. What it throws is answered with 500.
    std::function<Response(Request)> response;
  };

  /// `address` is "HOST:PORT", "[IPV6]:PORT" or ":PORT"; port 0 is any. Throws `InvalidInput`.
  HttpServer(const std::string& address, Handlers handlers, const HttpLimits& limits = {});
  HttpServer(const HttpServer&) = delete;
  HttpServer& operator=(const HttpServer&) = delete;
  ~HttpServer();

  /// With the port that it has got.
  [[nodiscard]] std::string address() const;
  [[nodiscard]] bool is_loopback() const;

  /// Serves until one of `others` is readable, a request has been answered, or `deadline` comes.
  void wait(const std::vector<int>& others, Instant deadline);

 private:
  class Loop;
  std::unique_ptr<Loop> loop_;
};

}  // namespace heddle::http
