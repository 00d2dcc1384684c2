#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "support/base/clock.h"

namespace heddle::protocol {

/// A frame is this byte, the payload's length as four bytes with the highest first, and the
/// payload.
enum class FrameType : std::uint8_t {
  /// A worker's first frame: `build_id()`.
  hello = 'H',
  /// The coordinator's first frame: a `JobSpec`.
  job = 'J',
  /// Empty, or `kTimedOut`. The job's `always()` and `cancelled()` steps still run.
  cancel = 'C',
  /// Empty. Nothing more runs.
  abort = 'A',
  /// A `JobEvent`.
  event = 'E',
  /// Masked bytes of the job's log.
  log = 'L',
  /// An `SupervisorRequest`, and its one `Reply`.
  request = 'Q',
  reply = 'R',
  /// Empty. To a worker: give the job back, if it still waits to begin. From one: the request is no
  /// longer wanted.
  recall = 'W',
  /// What a remote proxy, instance supervisor or remote worker has to tell that is not about a
  /// job's steps.
  note = 'N',
  /// To a paused job: a `Terminal`. From one: what its shell has written.
  terminal = 'K',
  /// A `Progress`.
  progress = 'P',

  // Between two machines only: see remote/tunnel.h.
  beat = 'B',
  stream = 'T',

  // Between a worker's two halves only. There `job` is followed by one with the `StepEnvironment`,
  // and a
  // `cancel` or `abort` from inside stops the request.
  /// Of a Docker action.
  output = 'O',
  errors = 'X',
  /// Empty. Some of the job's processes could not be ended.
  survivors = 'S',
  /// A value that the sender hides from now on, and that the other half must hide too.
  mask = 'M',
};

constexpr std::string_view kTimedOut = "timed out";
constexpr std::size_t kMaxPayload = std::size_t{64} << 20U;

struct Frame {
  FrameType type;
  std::string_view payload;
};

/// Frames over any pair of byte streams. It does not own the descriptors.
class Channel {
 public:
  Channel(int in, int out) : in_(in), out_(out) {}

  [[nodiscard]] int input() const { return in_; }
  [[nodiscard]] int output() const { return out_; }
  /// From now on a frame with more bytes than this is none.
  void accept_at_most(std::size_t bytes) { most_ = bytes; }

  /// Frames are gathered until `flush`. Once the other side is gone they are dropped.
  void send(FrameType type, std::string_view payload = {});
  void flush();
  /// From now on `flush` waits for a reader that has stalled only until the moment that `limit`
  /// gives. What is not written stays gathered, but for log bytes beyond 64 MiB.
  void wait_only_until(std::function<Instant()> limit);

  [[nodiscard]] std::size_t unwritten() const { return outgoing_.size(); }

  /// Waits for the next frame; nothing at the end of input.
  [[nodiscard]] std::optional<Frame> await();
  /// The payload of the `job` frame with which heddle tells a process of its own what to do.
  /// Throws `Error` if something else comes.
  [[nodiscard]] std::string_view await_job();
  /// Reads once, waiting if there is nothing yet. False at the end of input.
  [[nodiscard]] bool receive();
  /// The next whole frame received. Its payload lasts until `receive` is called again. Throws
  /// `Error` for bytes that are no frame.
  [[nodiscard]] std::optional<Frame> next();

 private:
  int in_;
  int out_;
  std::string outgoing_;
  std::string incoming_;
  std::size_t consumed_ = 0;
  std::size_t most_ = kMaxPayload;
  bool writable_ = true;
  std::function<Instant()> limit_;
};

/// Tells this executable from any other build. Both ends of a channel must be the same build.
[[nodiscard]] std::string build_id();

}  // namespace heddle::protocol
