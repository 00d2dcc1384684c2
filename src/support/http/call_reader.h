#pragma once

#include <http_parser.h>

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>

#include "support/http/http_server.h"

namespace heddle::net {

/// A request that is answered without being read to its end.
class BadCall : public std::runtime_error {
 public:
  BadCall(int status, const std::string& cause) : std::runtime_error(cause), status(status) {}
  int status;
};

/// Reads one request from bytes as they come.
class CallReader {
 public:
  enum class Progress : std::uint8_t { needs_more, has_head, has_all };

  CallReader();
  CallReader(const CallReader&) = delete;
  CallReader& operator=(const CallReader&) = delete;

  /// Removes from `bytes` what it uses, and stops after the head and at the end. Throws `BadCall`.
  [[nodiscard]] Progress read(std::string_view& bytes);
  /// After the head. Returns how large the body can turn out to be. Throws `BadCall`.
  std::size_t limit_body(std::size_t limit);

  [[nodiscard]] Call& call() { return call_; }
  [[nodiscard]] bool awaits_continue() const;
  [[nodiscard]] bool keeps_alive() const { return keeps_alive_; }
  /// Roughly the memory that the request takes so far.
  [[nodiscard]] std::size_t held_bytes() const;

 private:
  static CallReader& of(http_parser* parser);
  static http_parser_settings callbacks();
  void end_head();

  http_parser parser_{};
  HeaderCollector headers_;
  std::string target_;
  Call call_;
  Progress reached_ = Progress::needs_more;
  std::size_t bytes_read_ = 0;
  std::size_t limit_ = 0;
  bool keeps_alive_ = false;
};

}  // namespace heddle::net
