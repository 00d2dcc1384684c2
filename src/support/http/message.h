#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

#include "support/os/environment.h"
#include "support/os/fd.h"

// The requests and responses of both servers.
namespace heddle::http {

constexpr int kOk = 200;
constexpr int kCreated = 201;
constexpr int kNoContent = 204;
constexpr int kPartialContent = 206;
constexpr int kNotModified = 304;
constexpr int kBadRequest = 400;
constexpr int kUnauthorized = 401;
constexpr int kForbidden = 403;
constexpr int kResourceNotFound = 404;
constexpr int kMethodNotAllowed = 405;
constexpr int kConflict = 409;
constexpr int kLengthRequired = 411;
constexpr int kContentTooLarge = 413;
constexpr int kUnsupportedMediaType = 415;
constexpr int kRangeNotSatisfiable = 416;
constexpr int kHeadTooLarge = 431;
constexpr int kInternalError = 500;
constexpr int kInsufficientStorage = 507;

/// A server sends this to a client that waits for permission to send its body.
constexpr std::string_view kContinueResponse = "HTTP/1.1 100 Continue\r\n\r\n";

struct Request {
  std::string method;
  /// The path as it was sent, without the query.
  std::string path;
  StringMap query;
  /// Names are in lower case, and the values of a repeated header are joined.
  StringMap headers;
  std::string body;
};

struct ByteRange {
  std::uint64_t offset = 0;
  std::uint64_t length = 0;
};

struct Response {
  int status = kOk;
  /// The server adds `Content-Length` and `Connection`.
  StringMap headers;
  std::string body;
  /// If this is set, `HttpServer` calls it on another thread for the real response. It is for work
  /// that can take long.
  std::function<Response()> later;
  /// If this is set, the file follows `body`. The descriptor's position is not used.
  std::shared_ptr<Fd> file;
  /// The part of `file` to send. The default is all that the file has when the response begins.
  std::optional<ByteRange> range;

  [[nodiscard]] static Response text(int status, std::string_view line);
};

/// The request is at fault, and gets this status. An `Error` stands for a failure of the server.
class Refusal : public std::runtime_error {
 public:
  Refusal(int status, const std::string& cause) : std::runtime_error(cause), status(status) {}
  int status;
};

/// A response in the form in which it is sent: `bytes`, and then `range` of `file`.
struct SerializedResponse {
  struct Options {
    /// This is false for the response to a HEAD request.
    bool with_body = true;
    bool keeps_alive = false;
  };

  std::string bytes;
  std::shared_ptr<Fd> file;
  ByteRange range;

  /// A response that cannot be sent, such as one with a line end in a header, becomes a 500.
  [[nodiscard]] static SerializedResponse of(const Response& response, Options options);
};

}  // namespace heddle::http
