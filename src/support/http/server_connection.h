#pragma once

#include <poll.h>

#include <cstdint>
#include <memory>
#include <string>

#include "support/http/handler_pool.h"
#include "support/http/http_server.h"
#include "support/http/request_reader.h"
#include "support/os/fd.h"

namespace heddle::http {

/// One connection to an `HttpServer`, with one request after the other.
class ServerConnection {
 public:
  struct Server {
    HttpServer::Handlers handlers;
    HttpLimits limits;
    HandlerPool handler_pool{limits.backlog};
  };

  ServerConnection(Fd socket, Server& server);

  [[nodiscard]] pollfd interest() const;
  /// Returns when `advance` is due, whatever the socket does.
  [[nodiscard]] Instant deadline() const;
  /// Does what can be done without waiting. Returns true if a request has got its response.
  bool advance(short events);

  [[nodiscard]] bool is_closed() const { return !socket_; }
  /// Returns when the request began or the connection fell idle. Further bytes do not renew this.
  [[nodiscard]] Instant since() const { return since_; }
  [[nodiscard]] std::size_t held_bytes() const;

 private:
  enum class Stage : std::uint8_t { idle, head, body, working, answering, draining };

  [[nodiscard]] bool is_reading() const { return stage_ <= Stage::body; }
  void enter(Stage stage, double seconds, std::size_t bytes = 0);
  void time_out();
  /// Returns the bytes that have arrived; none if there are none yet or the connection has ended.
  [[nodiscard]] std::string_view receive();
  void read(std::string_view bytes);
  void start_body();
  void handle();
  void refuse(const Response& response);
  void reply(const Response& response);
  void send();
  void read_from_file();

  Fd socket_;
  Server& server_;
  Stage stage_ = Stage::idle;
  Instant since_ = now();
  Instant deadline_ = kNever;
  std::unique_ptr<RequestReader> reader_;
  /// The bytes that came after the end of the last request.
  std::string unread_;
  std::shared_ptr<HandlerPool::Ticket> ticket_;
  std::string unsent_;
  std::size_t sent_ = 0;
  /// The file that follows `unsent_`; null once it has all been read.
  std::shared_ptr<Fd> file_;
  ByteRange file_rest_;
  bool wants_body_ = true;
  bool keeps_alive_ = false;
  bool has_answered_ = false;
};

}  // namespace heddle::http
