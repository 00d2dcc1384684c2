#pragma once

#include <cstddef>
#include <functional>
#include <optional>

#include "support/os/fd.h"
#include "workflow/expr/value.h"

namespace heddle::storage {

/// What passes over a Unix stream socket: a length of four bytes in this machine's order, that much
/// JSON, and at most one descriptor.
struct Message {
  expr::Value body;
  Fd file;
};

/// The answer to a request: a `result`, or the `error` that `work` throws, with its kind.
[[nodiscard]] Message answer_with(const std::function<Message()>& work);
/// The result of such an answer. Throws its error.
[[nodiscard]] Message result_of(Message answer);

/// False if the other side is gone.
[[nodiscard]] bool send_message(int socket, const Message& message);
/// Nothing if the other side is gone, or sends what is no message of at most `limit` bytes.
[[nodiscard]] std::optional<Message> receive_message(int socket, std::size_t limit);

}  // namespace heddle::storage
