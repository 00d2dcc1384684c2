#include "support/http/request_reader.h"

// A client can trip one of Beast's assertions with a valid request, by sending the end of an empty
// chunked body a byte at a time. That must not abort the server.
#define BOOST_DISABLE_ASSERTS
#include <algorithm>
#include <boost/beast/http/basic_parser.hpp>
#include <boost/beast/http/status.hpp>
#include <limits>

#include "support/base/text.h"
#include "support/http/http_fields.h"

namespace heddle::http {
namespace {

namespace beast = boost::beast;

/// This also limits the line before a chunk, and the trailers after the last chunk.
constexpr std::uint32_t kLargestHead = 80 * 1024;
/// A map takes about this much for an entry, however short the entry is.
constexpr std::size_t kBytesPerField = 128;

std::string_view view_of(beast::string_view text) {
  return {text.data(), text.size()};
}

[[noreturn]] void refuse_long_head() {
  throw Refusal(kHeadTooLarge, cat("the request's head has more than ", kLargestHead, " bytes"));
}

}  // namespace

class RequestReader::Parser final : public beast::http::basic_parser<true> {
 public:
  Parser() {
    header_limit(kLargestHead);
    body_limit(std::numeric_limits<std::uint64_t>::max());
  }

  /// Parses the head, the line before a chunk, or a piece of the body.
  void advance(std::string_view& bytes) {
    const auto kept = incomplete_.size();
    if (kept > 0) incomplete_ += bytes;
    const auto input = kept > 0 ? std::string_view(incomplete_) : bytes;
    const bool is_in_head = !is_header_done();
    beast::error_code fault;
    const auto used = put(boost::asio::const_buffer(input.data(), input.size()), fault);
    used_bytes_ += used;
    if (fault == beast::http::error::need_more) {
      if (kept == 0) incomplete_ = bytes;
      incomplete_.erase(0, used);
      bytes = {};
    } else if (!fault) {
      incomplete_.resize(kept);
      incomplete_.erase(0, used);
      bytes.remove_prefix(used - std::min(used, kept));
    } else if (fault == beast::http::error::header_limit) {
      refuse_long_head();
    } else {
      throw Refusal(kBadRequest, "the request is not HTTP: " + fault.message());
    }
    // Beast's own limit does not count the lines that an earlier call has used.
    if ((is_in_head ? used_bytes_ : 0) + incomplete_.size() > kLargestHead) refuse_long_head();
  }

  [[nodiscard]] std::size_t received_bytes() const { return used_bytes_ + incomplete_.size(); }

  Request request;
  bool is_version_1_0 = false;
  std::size_t largest_body = std::numeric_limits<std::size_t>::max();

 private:
  using Fault = beast::error_code;
  using Text = beast::string_view;

  void on_request_impl(beast::http::verb /*verb*/, Text method, Text target_text, int version,
                       Fault& /*fault*/) override {
    const auto target = view_of(target_text);
    const auto mark = target.find('?');
    request.method = view_of(method);
    request.path = target.substr(0, mark);
    if (mark != kNotFound) request.query = parse_form(target.substr(mark + 1));
    is_version_1_0 = version == 10;
  }

  void on_field_impl(beast::http::field /*field*/, Text name, Text value,
                     Fault& /*fault*/) override {
    // A trailer must not pass for a header.
    if (!is_header_done()) add_header(request.headers, view_of(name), view_of(value));
  }

  void on_header_impl(Fault& /*fault*/) override {
    // With any other value, Beast and a proxy in front could disagree on where the body ends.
    const auto coding = request.headers.find("transfer-encoding");
    if (coding != request.headers.end() &&
        (!chunked() || !equals_ignoring_case(coding->second, "chunked")))
      throw Refusal(kBadRequest, "the request's Transfer-Encoding is not chunked");
  }

  std::size_t on_body_impl(Text piece, Fault& /*fault*/) override {
    if (piece.size() > largest_body - body_bytes_) {
      throw Refusal(kContentTooLarge,
                    cat("the body has more than the ", largest_body, " bytes that are allowed"));
    }
    body_bytes_ += piece.size();
    request.body += view_of(piece);
    return piece.size();
  }

  std::size_t on_chunk_body_impl(std::uint64_t /*remaining*/, Text piece, Fault& fault) override {
    return on_body_impl(piece, fault);
  }

  void on_response_impl(int /*status*/, Text /*reason*/, int /*version*/,
                        Fault& /*fault*/) override {}
  void on_body_init_impl(const boost::optional<std::uint64_t>& /*length*/,
                         Fault& /*fault*/) override {}
  void on_chunk_header_impl(std::uint64_t /*size*/, Text /*extensions*/,
                            Fault& /*fault*/) override {}
  void on_finish_impl(Fault& /*fault*/) override {}

  /// Beast needs a line in one piece, so the start of a line waits here for the rest.
  std::string incomplete_;
  std::size_t used_bytes_ = 0;
  std::size_t body_bytes_ = 0;
};

RequestReader::RequestReader() : parser_(std::make_unique<Parser>()) {}

RequestReader::~RequestReader() = default;

RequestReader::Progress RequestReader::read(std::string_view& bytes) {
  // Some clients send a line end after the body of the request before.
  if (!parser_->got_some())
    bytes.remove_prefix(std::min(bytes.find_first_not_of("\r\n"), bytes.size()));
  const bool had_head = parser_->is_header_done();
  while (!parser_->is_done() && !bytes.empty()) {
    parser_->advance(bytes);
    if (!had_head && parser_->is_header_done()) return Progress::has_head;
  }
  return parser_->is_done() ? Progress::has_all : Progress::needs_more;
}

std::size_t RequestReader::limit_body(std::size_t limit) {
  parser_->largest_body = limit;
  if (parser_->chunked()) return limit;
  const auto length = parser_->content_length().value_or(0);
  if (length > limit) {
    throw Refusal(kContentTooLarge,
                  cat("the body has ", length, " bytes, and at most ", limit, " are allowed"));
  }
  return length;
}

Request& RequestReader::request() {
  return parser_->request;
}

bool RequestReader::awaits_continue() const {
  return !parser_->is_version_1_0 &&
         equals_ignoring_case(lookup(parser_->request.headers, "expect"), "100-continue");
}

bool RequestReader::keeps_alive() const {
  return parser_->keep_alive();
}

std::size_t RequestReader::held_bytes() const {
  const auto& request = parser_->request;
  return parser_->received_bytes() +
         (kBytesPerField * (request.headers.size() + request.query.size()));
}

std::string_view reason_phrase(int status) {
  return view_of(
      beast::http::obsolete_reason(beast::http::int_to_status(static_cast<unsigned>(status))));
}

}  // namespace heddle::http
