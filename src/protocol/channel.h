#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <variant>

#include "protocol/codec.h"
#include "support/base/clock.h"
#include "support/base/fields.h"
#include "support/os/fd.h"

// The one framing of all that heddle's processes send each other, on a machine and between two.
//
// A message is a struct with a `kType`. Its body is the JSON of its fields, or, if it lists none,
// its member `bytes` as it is. Each link has a variant of the messages that may arrive on it.
namespace heddle::protocol {

constexpr std::size_t kLargestFrame = std::size_t{64} << 20U;

/// A message that has not been decoded yet.
///
/// On the wire it is the byte 0x1E, the length of `type` in one byte, `id` and the length of `body`
/// in four bytes each with the highest first, and then `type` and `body`.
struct Frame {
  std::string_view type;
  /// The number of the step that the message belongs to, or 0 for none. In a tunnel's own frames,
  /// this is the number of a stream.
  int id = 0;
  std::string_view body;

  /// Returns whether the frame holds a `Message`. A variant stands for any of its alternatives.
  template <typename Message>
  [[nodiscard]] bool is() const {
    return matches(static_cast<const Message*>(nullptr));
  }

  /// Decodes the frame. Throws `Error` unless it holds a well-formed `Message`.
  template <typename Message>
  [[nodiscard]] Message as() const {
    if (!is<Message>()) throw Error(cat("it sent the unexpected message ", quote(type)));
    Message message;
    read(message);
    return message;
  }

 private:
  template <typename Message>
  [[nodiscard]] bool matches(const Message* /*kind*/) const {
    return type == Message::kType;
  }
  template <typename... Messages>
  [[nodiscard]] bool matches(const std::variant<Messages...>* /*kind*/) const {
    return (is<Messages>() || ...);
  }

  template <typename Message>
  void read(Message& into) const {
    if constexpr (Described<Message>) {
      into = unpack<Message>(body);
    } else {
      into.bytes = body;
    }
  }
  template <typename... Messages>
  void read(std::variant<Messages...>& into) const {
    static_cast<void>(((is<Messages>() && (read(into.template emplace<Messages>()), true)) || ...));
  }
};

/// Masked bytes of a job's log. They last only as long as the frame that they came in.
struct LogText {
  static constexpr std::string_view kType = "log";
  std::string_view bytes;
};

/// Sends and receives frames over any pair of byte streams. It does not own the descriptors.
class Channel {
 public:
  Channel(int in, int out) : in_(in), out_(out) {}

  [[nodiscard]] int input() const { return in_; }
  [[nodiscard]] int output() const { return out_; }
  /// From now on, receiving a frame with a larger body is an error.
  void accept_at_most(std::size_t bytes) { largest_body_ = bytes; }

  /// Frames are gathered until `flush`. Once the other side is gone, they are dropped.
  void send(Frame frame);
  template <typename Message>
  void send(const Message& message, int id = 0) {
    if constexpr (Described<Message>) {
      send(Frame{Message::kType, id, pack(message)});
    } else {
      send(Frame{Message::kType, id, message.bytes});
    }
  }
  template <typename... Messages>
  void send(const std::variant<Messages...>& message, int id = 0) {
    std::visit([&](const auto& each) { send(each, id); }, message);
  }
  /// Sends the message and flushes. On a Unix socket, a `descriptor` can go with it.
  void send_now(const auto& message, int descriptor = -1) {
    descriptor_ = descriptor;
    send(message);
    flush();
  }

  void flush();
  /// From now on, `flush` waits for a reader that has stalled only until the moment that `limit`
  /// returns. What is not written stays gathered, except for log bytes beyond 64 MiB.
  void wait_only_until(std::function<Instant()> limit);
  [[nodiscard]] std::size_t unwritten() const { return outgoing_.size(); }

  /// Reads once, and waits if there is nothing yet. Returns false at the end of input.
  [[nodiscard]] bool receive();
  /// Returns the next whole frame that was received, which lasts until the next read. Throws
  /// `Error` for bytes that are no frame.
  [[nodiscard]] std::optional<Frame> next();
  /// Waits for the next frame, and reads no byte beyond it. Returns nothing at the end of input.
  /// A descriptor that comes with the frame is accepted only if there is a place for it.
  [[nodiscard]] std::optional<Frame> await(Fd* descriptor = nullptr);
  /// Waits for a message that tells a new process what to do. Throws `Error` if another comes.
  template <typename Message>
  [[nodiscard]] Message await_start() {
    const auto frame = await();
    if (!frame || !frame->is<Message>())
      throw Error("no job arrived; this command is started by \"heddle run\"");
    return frame->as<Message>();
  }

 private:
  [[nodiscard]] std::string_view pending() const {
    return std::string_view(incoming_).substr(consumed_);
  }
  /// Returns the size of the next frame, or that of a header while the header is incomplete.
  [[nodiscard]] std::size_t next_size() const;

  int in_;
  int out_;
  std::string outgoing_;
  /// The descriptor that goes with the next write, or -1.
  int descriptor_ = -1;
  std::string incoming_;
  std::size_t consumed_ = 0;
  std::size_t largest_body_ = kLargestFrame;
  bool writable_ = true;
  std::function<Instant()> limit_;
};

}  // namespace heddle::protocol
