#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "support/http/message.h"

namespace heddle::http {

/// A request whose body is read on demand, and so is not in `body`.
struct StreamedRequest : Request {
  /// Returns the next piece of the body, which lasts until the next call, or nothing at the end.
  /// Throws `Refusal` if the body is cut short.
  std::function<std::string_view()> read;

  /// Reads a body that belongs in memory. Throws `Refusal` if it has more than `limit` bytes.
  [[nodiscard]] std::string read_all(std::size_t limit) const;
};

struct StreamingHandlers {
  /// This handler need not read the body, and throws nothing but `Refusal`.
  std::function<Response(const StreamedRequest&)> response;
  /// Returns the response that reports a `Refusal` to the client.
  std::function<Response(int status, std::string_view cause)> refusal;
};

/// Reads one request from a connected socket that blocks, and answers it. The caller then closes
/// the socket. SIGPIPE must be blocked.
void answer_one_request(int socket, const StreamingHandlers& handlers);

}  // namespace heddle::http
