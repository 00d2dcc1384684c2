#pragma once

#include <http_parser.h>

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>

#include "support/http/http_server.h"

namespace heddle::http {

/// A request that is answered without being read to its end.
class BadRequest : public std::runtime_error {
 public:
  BadRequest(int status, const std::string& cause) : std::runtime_error(cause), status(status) {}
  int status;
};

/// Reads one request from bytes as they come.
class RequestReader {
 public:
  enum class Progress : std::uint8_t { needs_more, has_head, has_all };

  RequestReader();
  RequestReader(const RequestReader&) = delete;
  RequestReader& operator=(const RequestReader&) = delete;

  /// Removes from `bytes` what it uses, and stops after the head and at the end. Throws
  /// `BadRequest`.
  [[nodiscard]] Progress read(std::string_view& bytes);
  /// After the head. Returns how large the body can turn out to be. Throws `BadRequest`.
  std::size_t limit_body(std::size_t limit);

  [[nodiscard]] Request& request() { return request_; }
  [[nodiscard]] bool awaits_continue() const;
  [[nodiscard]] bool keeps_alive() const { return keeps_alive_; }
  /// Roughly the memory that the request takes so far.
  [[nodiscard]] std::size_t held_bytes() const;

 private:
  static RequestReader& of(http_parser* parser);
  static http_parser_settings callbacks();
  void end_head();

  http_parser parser_{};
  HeaderCollector headers_;
  std::string target_;
  Request request_;
  Progress reached_ = Progress::needs_more;
  std::size_t bytes_read_ = 0;
  std::size_t limit_ = 0;
  bool keeps_alive_ = false;
};

}  // namespace heddle::http
