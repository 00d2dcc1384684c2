#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "base/clock.h"
#include "base/environment.h"

namespace heddle::net {

/// A request that has come whole.
struct Call {
  std::string method;
  /// As it was sent, without the query.
  std::string path;
  StringMap query;
  /// Names are in lower case.
  StringMap headers;
  std::string body;
};

struct Answer {
  int status = 200;
  /// But for `Content-Length` and `Connection`.
  StringMap headers;
  std::string body;
  /// If set, this gives the real answer, on another thread. It is for work that can take long.
  std::function<Answer()> later;

  [[nodiscard]] static Answer text(int status, std::string_view line);
};

/// An HTTP/1.1 server for a poll loop. No client can make it wait, or keep others out by being
/// slow.
class HttpServer {
 public:
  struct Handlers {
    /// The most bytes that the body may have. It is asked when only the head has come.
    std::function<std::size_t(const Call&)> body_limit;
    /// Called within `wait`. What it throws is answered with 500.
    std::function<Answer(Call)> answer;
  };

  /// `address` is "HOST:PORT", "[IPV6]:PORT" or ":PORT"; port 0 is any. Throws `InvalidInput`.
  HttpServer(const std::string& address, Handlers handlers);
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

/// Of a query or a form. Nothing is refused: a `%` without two digits stays as it is.
[[nodiscard]] StringMap parse_form(std::string_view text);

}  // namespace heddle::net
