#include "support/http/request_reader.h"

#include <climits>
#include <utility>

#include "support/base/text.h"

namespace heddle::http {
namespace {

/// What a map takes for an entry, however short that is.
constexpr std::size_t kBytesPerField = 128;

}  // namespace

RequestReader::RequestReader() {
  ::http_parser_init(&parser_, HTTP_REQUEST);
  parser_.data = this;
}

RequestReader::Progress RequestReader::read(std::string_view& bytes) {
  static const http_parser_settings settings = callbacks();
  if (bytes.empty()) return Progress::needs_more;  // the parser would take it for the end of input
  ::http_parser_pause(&parser_, 0);
  const auto used = ::http_parser_execute(&parser_, &settings, bytes.data(), bytes.size());
  bytes.remove_prefix(used);
  bytes_read_ += used;
  const auto fault = HTTP_PARSER_ERRNO(&parser_);
  if (fault == HPE_CB_body)
    throw BadRequest(413, cat("the body has more than the ", limit_, " bytes that are allowed"));
  if (fault == HPE_HEADER_OVERFLOW)
    throw BadRequest(431, cat("the request's head has more than ", HTTP_MAX_HEADER_SIZE, " bytes"));
  if (fault != HPE_OK && fault != HPE_PAUSED)
    throw BadRequest(400, cat("the request is not HTTP: ", ::http_errno_description(fault)));
  return std::exchange(reached_, Progress::needs_more);
}

std::size_t RequestReader::limit_body(std::size_t limit) {
  limit_ = limit;
  if ((parser_.flags & F_CHUNKED) != 0) return limit;
  const auto length = parser_.content_length == ULLONG_MAX ? 0 : parser_.content_length;
  if (length > limit)
    throw BadRequest(413,
                     cat("the body has ", length, " bytes, and at most ", limit, " are allowed"));
  return length;
}

bool RequestReader::awaits_continue() const {
  return parser_.http_minor > 0 &&
         equals_ignoring_case(lookup(request_.headers, "expect"), "100-continue");
}

std::size_t RequestReader::held_bytes() const {
  return bytes_read_ +
         (kBytesPerField * (headers_.count() + request_.headers.size() + request_.query.size()));
}

void RequestReader::end_head() {
  request_.method = ::http_method_str(static_cast<http_method>(parser_.method));
  auto target = Target::parse(std::exchange(target_, {}));
  request_.path = std::move(target.path);
  request_.query = std::move(target.query);
  request_.headers = headers_.take();
  keeps_alive_ = ::http_should_keep_alive(&parser_) != 0;
}

RequestReader& RequestReader::of(http_parser* parser) {
  return *static_cast<RequestReader*>(parser->data);
}

http_parser_settings RequestReader::callbacks() {
  http_parser_settings settings{};
  collect_headers<RequestReader, &RequestReader::headers_>(settings);
  settings.on_url = [](http_parser* parser, const char* bytes, std::size_t count) {
    of(parser).target_.append(bytes, count);
    return 0;
  };
  settings.on_headers_complete = [](http_parser* parser) {
    of(parser).end_head();
    of(parser).reached_ = Progress::has_head;
    ::http_parser_pause(parser, 1);
    return 0;
  };
  settings.on_body = [](http_parser* parser, const char* bytes, std::size_t count) {
    auto& body = of(parser).request_.body;
    if (count > of(parser).limit_ - body.size()) return 1;
    body.append(bytes, count);
    return 0;
  };
  settings.on_message_complete = [](http_parser* parser) {
    of(parser).reached_ = Progress::has_all;
    ::http_parser_pause(parser, 1);
    return 0;
  };
  return settings;
}

}  // namespace heddle::http
