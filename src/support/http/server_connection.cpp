#include "support/http/server_connection.h"

#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <utility>

#include "support/base/text.h"

namespace heddle::http {
namespace {

constexpr std::size_t kBytesPerRead = std::size_t{64} * 1024;

bool would_block() {
  return errno == EAGAIN || errno == EINTR;
}

/// Assigning an empty string would keep the memory.
void release(std::string& text) {
  std::string().swap(text);
}

}  // namespace

ServerConnection::ServerConnection(Fd socket, Server& server)
    : socket_(std::move(socket)), server_(server) {
  enter(Stage::idle, server_.limits.head_seconds);
}

pollfd ServerConnection::interest() const {
  const int input = is_reading() || stage_ == Stage::draining ? POLLIN : 0;
  return {socket_.get(), static_cast<short>(input | (unsent_.empty() ? 0 : POLLOUT)), 0};
}

Instant ServerConnection::deadline() const {
  return is_reading() && !unread_.empty() ? 0 : deadline_;
}

std::size_t ServerConnection::held_bytes() const {
  return (reader_ ? reader_->held_bytes() : 0) + unread_.size() + unsent_.size();
}

bool ServerConnection::advance(short events) {
  // The clock is read first: while the server is busy, a client's time does not run out.
  const bool is_overdue = now() >= deadline_;
  if (stage_ == Stage::working) {
    if (auto response = server_.handler_pool.take(*ticket_)) reply(*response);
    if ((events & (POLLHUP | POLLERR)) != 0) socket_.close();
  } else if (is_reading() && !unread_.empty()) {
    read(std::exchange(unread_, {}));
  } else if (events != 0 && stage_ != Stage::answering) {
    read(receive());
  }
  if (events != 0 || has_answered_) send();
  if (is_overdue && now() >= deadline_) time_out();
  return std::exchange(has_answered_, false);
}

void ServerConnection::enter(Stage stage, double seconds, std::size_t bytes) {
  stage_ = stage;
  deadline_ = now() + seconds + (static_cast<double>(bytes) / server_.limits.bytes_per_second);
  if (stage <= Stage::head) since_ = now();
}

void ServerConnection::time_out() {
  if (stage_ != Stage::head && stage_ != Stage::body) {
    socket_.close();
    return;
  }
  refuse(Response::text(408, cat("the request's ", stage_ == Stage::head ? "head" : "body",
                                 " did not come in time")));
  send();
}

std::string_view ServerConnection::receive() {
  static thread_local std::string buffer;
  buffer.resize(kBytesPerRead);
  const auto count = ::recv(socket_.get(), buffer.data(), buffer.size(), 0);
  if (count > 0) return {buffer.data(), static_cast<std::size_t>(count)};
  if (count == 0 && reader_) {
    refuse(Response::text(kBadRequest, "the request was cut short"));
  } else if (count == 0 || !would_block()) {
    socket_.close();
  }
  return {};
}

void ServerConnection::read(std::string_view bytes) {
  if (bytes.empty() || !is_reading()) return;
  if (stage_ == Stage::idle) {
    reader_ = std::make_unique<RequestReader>();
    enter(Stage::head, server_.limits.head_seconds);
  }
  try {
    auto progress = reader_->read(bytes);
    if (progress == RequestReader::Progress::has_head) {
      start_body();
      progress = reader_->read(bytes);
    }
    if (progress != RequestReader::Progress::has_all) return;
    unread_ = bytes;
    handle();
  } catch (const Refusal& fault) {
    refuse(Response::text(fault.status, fault.what()));
  } catch (const std::exception& error) {
    refuse(Response::text(kInternalError, error.what()));
  }
}

void ServerConnection::start_body() {
  wants_body_ = reader_->request().method != "HEAD";
  const auto largest = reader_->limit_body(server_.handlers.body_limit(reader_->request()));
  if (largest > 0 && reader_->awaits_continue()) unsent_ = kContinueResponse;
  enter(Stage::body, server_.limits.transfer_seconds, largest);
}

void ServerConnection::handle() {
  const auto reader = std::move(reader_);
  keeps_alive_ = reader->keeps_alive();
  auto response =
      answer_of([&] { return server_.handlers.response(std::move(reader->request())); });
  if (response.later) {
    ticket_ = server_.handler_pool.submit(std::move(response.later));
    if (ticket_) {
      enter(Stage::working, kNever);
      return;
    }
    response = Response::text(503, "too many requests are waiting; try again in a moment");
    response.headers["Retry-After"] = "1";
  }
  reply(response);
}

void ServerConnection::refuse(const Response& response) {
  reader_.reset();
  keeps_alive_ = false;
  reply(response);
}

void ServerConnection::reply(const Response& response) {
  ticket_.reset();
  auto serialized =
      SerializedResponse::of(response, {std::exchange(wants_body_, true), keeps_alive_});
  unsent_ = std::move(serialized.bytes.insert(0, unsent_));
  file_ = std::move(serialized.file);
  file_rest_ = serialized.range;
  has_answered_ = true;
  enter(Stage::answering, server_.limits.transfer_seconds, unsent_.size() + file_rest_.length);
}

void ServerConnection::read_from_file() {
  unsent_.resize(std::min<std::uint64_t>(2 * kBytesPerRead, file_rest_.length));
  sent_ = 0;
  const auto count =
      ::pread(file_->get(), unsent_.data(), unsent_.size(), static_cast<off_t>(file_rest_.offset));
  // The length has been promised, so only an early close can show the client the failure.
  if (count <= 0) {
    socket_.close();
    return;
  }
  unsent_.resize(static_cast<std::size_t>(count));
  file_rest_ = {file_rest_.offset + unsent_.size(), file_rest_.length - unsent_.size()};
  if (file_rest_.length == 0) file_.reset();
}

void ServerConnection::send() {
  if (!socket_ || unsent_.empty()) return;
  const auto count = ::send(socket_.get(), &unsent_[sent_], unsent_.size() - sent_, MSG_NOSIGNAL);
  if (count < 0 && !would_block()) socket_.close();
  if (count > 0) sent_ += static_cast<std::size_t>(count);
  if (sent_ < unsent_.size()) return;
  if (file_) {
    read_from_file();
    return;
  }
  release(unsent_);
  sent_ = 0;
  if (stage_ != Stage::answering) return;
  if (keeps_alive_) {
    enter(Stage::idle, server_.limits.idle_seconds);
    return;
  }
  // Closing a socket that has unread bytes resets it, and the client would lose the answer.
  ::shutdown(socket_.get(), SHUT_WR);
  release(unread_);
  enter(Stage::draining, server_.limits.transfer_seconds);
}

}  // namespace heddle::http
