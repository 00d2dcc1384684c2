#include "support/http/streaming_exchange.h"

#include <sys/sendfile.h>
#include <sys/socket.h>

#include <array>
#include <memory>

#include "support/base/text.h"
#include "support/http/request_reader.h"

namespace heddle::http {
namespace {

/// Feeds a `RequestReader` from a socket that blocks.
class SocketReader {
 public:
  explicit SocketReader(int socket) : socket_(socket) {}

  StreamedRequest read_head() {
    while (progress_ == Progress::needs_more) advance();
    if (reader_.awaits_continue() && !write_all(socket_, kContinueResponse))
      throw Refusal(kBadRequest, "the request was cut short");
    StreamedRequest request{reader_.request(), [this] { return read_body(); }};
    progress_ = reader_.read(unread_);
    return request;
  }

  /// Closing a socket that has unread bytes resets it, and the client would lose the response.
  void skip_the_rest() {
    while (progress_ != Progress::has_all && !receive().empty()) continue;
  }

 private:
  using Progress = RequestReader::Progress;
  using Buffer = std::array<char, std::size_t{128} * 1024>;

  // `read_some` would go on waiting when the socket's time limit has passed.
  std::string_view receive() {
    const auto count = ::recv(socket_, buffer_->data(), buffer_->size(), 0);
    return {buffer_->data(), count < 0 ? 0 : static_cast<std::size_t>(count)};
  }

  void advance() {
    unread_ = receive();
    if (unread_.empty()) throw Refusal(kBadRequest, "the request was cut short");
    progress_ = reader_.read(unread_);
  }

  std::string_view read_body() {
    auto& body = reader_.request().body;
    while (body.empty() && progress_ != Progress::has_all) advance();
    piece_.swap(body);
    body.clear();
    return piece_;
  }

  int socket_;
  std::unique_ptr<Buffer> buffer_ = std::make_unique_for_overwrite<Buffer>();
  std::string_view unread_;
  RequestReader reader_;
  Progress progress_ = Progress::needs_more;
  std::string piece_;
};

void write_response(int socket, const Response& response, bool with_body) {
  const auto [bytes, file, range] = SerializedResponse::of(response, {.with_body = with_body});
  if (!write_all(socket, bytes) || !file) return;
  auto offset = static_cast<off_t>(range.offset);
  for (auto left = range.length; left > 0;) {
    const auto sent = ::sendfile(socket, file->get(), &offset, left);
    if (sent <= 0) return;
    left -= static_cast<std::uint64_t>(sent);
  }
}

}  // namespace

std::string StreamedRequest::read_all(std::size_t limit) const {
  std::string whole;
  for (auto piece = read(); !piece.empty(); piece = read()) {
    if (whole.size() + piece.size() > limit)
      throw Refusal(kContentTooLarge, cat("the body has more than ", limit, " bytes"));
    whole += piece;
  }
  return whole;
}

void answer_one_request(int socket, const StreamingHandlers& handlers) {
  SocketReader reader(socket);
  try {
    const auto request = reader.read_head();
    write_response(socket, handlers.response(request), request.method != "HEAD");
  } catch (const Refusal& refusal) {
    write_response(socket, handlers.refusal(refusal.status, refusal.what()), true);
  }
  ::shutdown(socket, SHUT_WR);
  reader.skip_the_rest();
}

}  // namespace heddle::http
