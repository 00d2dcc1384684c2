#include "job/actions_api/http_exchange.h"

#include <http_parser.h>
#include <sys/sendfile.h>
#include <sys/socket.h>

#include <array>
#include <memory>

#include "job/actions_api/json_call.h"
#include "support/http/http_fields.h"

namespace heddle::actions_api {
namespace {

/// Turns the parser's callbacks into a request whose body is read on demand.
class RequestReader {
 public:
  explicit RequestReader(int socket) : socket_(socket) {
    ::http_parser_init(&parser_, HTTP_REQUEST);
    parser_.data = this;
    request_.read = [this] { return read_body(); };
  }
  RequestReader(const RequestReader&) = delete;
  RequestReader& operator=(const RequestReader&) = delete;

  const ApiRequest& read_head() {
    while (!has_head_) parse_more();
    request_.method = ::http_method_str(static_cast<http_method>(parser_.method));
    auto target = http::Target::parse(target_);
    request_.path = std::move(target.path);
    request_.query = std::move(target.query);
    if (equals_ignoring_case(lookup(request_.headers, "expect"), "100-continue") &&
        !write_all(socket_, "HTTP/1.1 100 Continue\r\n\r\n")) {
      throw Refusal(Status::bad_request, "the request was cut short");
    }
    return request_;
  }

  /// Closing a socket that has unread bytes resets it, and the client would lose the answer.
  void skip_the_rest() {
    while (!has_ended_ && !receive().empty()) continue;
  }

 private:
  // Not `read_some`: that waits on when the socket's time limit has passed.
  std::string_view receive() {
    const auto count = ::recv(socket_, buffer_->data(), buffer_->size(), 0);
    return {buffer_->data(), count < 0 ? 0 : static_cast<std::size_t>(count)};
  }

  std::string_view read_body() {
    while (unread_.empty() && !has_ended_) parse_more();
    handed_out_.swap(unread_);
    unread_.clear();
    return handed_out_;
  }

  void parse_more() {
    static const http_parser_settings settings = callbacks();
    const auto bytes = receive();
    if (bytes.empty()) throw Refusal(Status::bad_request, "the request was cut short");
    ::http_parser_execute(&parser_, &settings, bytes.data(), bytes.size());
    if (const auto fault = HTTP_PARSER_ERRNO(&parser_); fault != HPE_OK && fault != HPE_PAUSED)
      throw Refusal(Status::bad_request, ::http_errno_description(fault));
  }

  static RequestReader& of(http_parser* parser) {
    return *static_cast<RequestReader*>(parser->data);
  }

  static http_parser_settings callbacks() {
    http_parser_settings settings{};
    settings.on_url = [](http_parser* parser, const char* bytes, std::size_t count) {
      of(parser).target_.append(bytes, count);
      return 0;
    };
    http::collect_headers<RequestReader, &RequestReader::headers_>(settings);
    settings.on_headers_complete = [](http_parser* parser) {
      of(parser).request_.headers = of(parser).headers_.take();
      of(parser).has_head_ = true;
      return 0;
    };
    settings.on_body = [](http_parser* parser, const char* bytes, std::size_t count) {
      of(parser).unread_.append(bytes, count);
      return 0;
    };
    settings.on_message_complete = [](http_parser* parser) {
      of(parser).has_ended_ = true;
      ::http_parser_pause(parser, 1);
      return 0;
    };
    return settings;
  }

  using Buffer = std::array<char, std::size_t{128} * 1024>;

  int socket_;
  std::unique_ptr<Buffer> buffer_ = std::make_unique_for_overwrite<Buffer>();
  http_parser parser_{};
  ApiRequest request_;
  std::string target_;
  http::HeaderCollector headers_;
  std::string unread_;
  std::string handed_out_;
  bool has_head_ = false;
  bool has_ended_ = false;
};

void send_file(int socket, const ApiResponse& response) {
  auto offset = static_cast<off_t>(response.offset);
  for (auto left = response.length; left > 0;) {
    const auto sent = ::sendfile(socket, response.file.get(), &offset, left);
    if (sent <= 0) return;
    left -= static_cast<std::uint64_t>(sent);
  }
}

void send(int socket, const ApiResponse& response, bool with_body) {
  const auto code = static_cast<int>(response.status);
  auto head = cat("HTTP/1.1 ", code, ' ', ::http_status_str(static_cast<http_status>(code)),
                  "\r\nConnection: close\r\n");
  if (response.status != Status::no_content)
    head += cat("Content-Length: ", response.file ? response.length : response.text.size(), "\r\n");
  for (const auto& [name, value] : response.headers) head += cat(name, ": ", value, "\r\n");
  if (write_all(socket, cat(head, "\r\n", with_body ? response.text : "")) && with_body &&
      response.file) {
    send_file(socket, response);
  }
}

}  // namespace

void answer_one_request(int socket, const Handler& handler) {
  RequestReader reader(socket);
  try {
    const auto& request = reader.read_head();
    send(socket, handler(request), request.method != "HEAD");
  } catch (const Refusal& refusal) {
    send(socket, error_response(refusal.status, refusal.what()), true);
  }
  ::shutdown(socket, SHUT_WR);
  reader.skip_the_rest();
}

}  // namespace heddle::actions_api
