#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "protocol/channel.h"
#include "support/os/fd.h"

namespace heddle::hosts {

/// One end of the connection between two machines. It never blocks and holds little: when one side
/// takes no more, it stops reading from the other.
///
/// Besides the frames of its two ends, it carries heartbeats, which show that the other end lives,
/// and streams. A stream is the bytes of one socket, and its frames have its number as their `id`.
class Tunnel {
 public:
  struct Handlers {
    /// These two handlers get every frame but the tunnel's own, and may throw `Error`.
    std::function<void(const protocol::Frame&)> from_far;
    std::function<void(const protocol::Frame&)> from_near;
    /// Returns a socket for a stream that the far end has opened. Null if that end may open none.
    std::function<Fd()> accept_stream;
  };

  /// `far` leads to the other machine, and `near` to a process on this one.
  Tunnel(protocol::Channel& far, protocol::Channel& near, double timeout, Handlers handlers);

  void open_stream(Fd socket);
  void close_streams() { streams_.clear(); }
  /// Waits until something happens, one of `others` is readable or `deadline` comes, and moves what
  /// can be moved. Throws `Error` for bytes that are not the protocol.
  void pump(const std::vector<int>& others, Instant deadline);

  [[nodiscard]] bool far_is_open() const { return far_open_; }
  [[nodiscard]] bool near_is_open() const { return near_open_; }
  void hang_up() { far_open_ = false; }
  /// Returns whether the far end has sent no frame for the timeout, although this end was reading.
  [[nodiscard]] bool is_silent() const { return now() >= last_frame_at_ + timeout_; }
  void excuse_silence() { last_frame_at_ = now(); }
  /// Returns whether this end has stopped reading, because nobody takes what it has read.
  [[nodiscard]] bool is_congested() const;

  /// Returns the bytes that streams have carried in both directions, since none was last open.
  [[nodiscard]] std::size_t bytes_streamed() const { return streams_.empty() ? 0 : streamed_; }

  /// While this is set, no heartbeat is sent.
  bool muted = false;

 private:
  struct Stream {
    Fd socket;
    std::string unwritten;
    bool ended_here = false;
    bool ended_there = false;
  };

  void read_from_far();
  void take_stream_frame(const protocol::Frame& frame);
  /// Returns false once the stream is closed in both directions.
  bool move_bytes(int number, Stream& stream);
  [[nodiscard]] bool far_has_room() const;

  protocol::Channel& far_;
  protocol::Channel& near_;
  double timeout_;
  Handlers handlers_;
  std::map<int, Stream> streams_;
  int last_stream_ = 0;
  std::size_t streamed_ = 0;
  Instant last_frame_at_ = now();
  Instant beat_at_ = 0;
  bool far_open_ = true;
  bool near_open_ = true;
};

}  // namespace heddle::hosts
