#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

#include "support/http/message.h"

// Only the source file of this header includes Boost.Beast, which is slow to compile.
namespace heddle::http {

/// Reads one HTTP/1.0 or HTTP/1.1 request from bytes as they arrive.
class RequestReader {
 public:
  enum class Progress : std::uint8_t { needs_more, has_head, has_all };

  RequestReader();
  RequestReader(const RequestReader&) = delete;
  RequestReader& operator=(const RequestReader&) = delete;
  ~RequestReader();

  /// Removes from `bytes` what it uses, and stops after the head and at the end of the request.
  /// Throws `Refusal`.
  [[nodiscard]] Progress read(std::string_view& bytes);
  /// Sets a limit once the head is read, and returns how large the body can turn out to be. Throws
  /// `Refusal` if the head announces more.
  std::size_t limit_body(std::size_t limit);

  /// `read` appends to the request's body. A caller that streams the body may empty it in between.
  [[nodiscard]] Request& request();
  [[nodiscard]] bool awaits_continue() const;
  [[nodiscard]] bool keeps_alive() const;
  /// Returns roughly the memory that the request has taken so far.
  [[nodiscard]] std::size_t held_bytes() const;

 private:
  class Parser;
  std::unique_ptr<Parser> parser_;
};

/// Returns the words for a status, such as "Not Found" for 404.
[[nodiscard]] std::string_view reason_phrase(int status);

}  // namespace heddle::http
