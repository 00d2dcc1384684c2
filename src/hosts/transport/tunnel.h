#pragma once

#include <cstdint>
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
/// Besides frames it carries `beat`s, which show that the other end lives, and `stream`s: the bytes
/// of sockets. A `stream` frame has a letter (data, end, reset), a number of eight digits, and
/// data.
class Tunnel {
 public:
  struct Handlers {
    /// These get every frame but the tunnel's own, and may throw `Error`.
    std::function<void(const protocol::Frame&)> from_far;
    std::function<void(const protocol::Frame&)> from_near;
    /// Gives a socket for a stream that the far end has opened; null if it may open none.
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
  /// Nothing has come from afar for the timeout, although this end was listening.
  [[nodiscard]] bool is_silent() const { return now() >= heard_at_ + timeout_; }
  void excuse_silence() { heard_at_ = now(); }
  /// This end is not listening, since what it has is not taken.
  [[nodiscard]] bool is_congested() const;

  /// In both directions, since no stream was open.
  [[nodiscard]] std::size_t bytes_streamed() const { return streams_.empty() ? 0 : streamed_; }

  /// While this is set, no beat is sent.
  bool muted = false;

 private:
  struct Stream {
    Fd socket;
    std::string unwritten;
    bool ended_here = false;
    bool ended_there = false;
  };

  void hear_far();
  void take_stream_frame(std::string_view payload);
  void send_stream_frame(char kind, std::uint64_t number, std::string_view data = {});
  /// False once it is over.
  bool move_bytes(std::uint64_t number, Stream& stream);
  [[nodiscard]] bool far_has_room() const;

  protocol::Channel& far_;
  protocol::Channel& near_;
  double timeout_;
  Handlers handlers_;
  std::map<std::uint64_t, Stream> streams_;
  std::uint64_t last_stream_ = 0;
  std::size_t streamed_ = 0;
  Instant heard_at_ = now();
  Instant beat_at_ = 0;
  bool is_new_ = true;
  bool far_open_ = true;
  bool near_open_ = true;
};

}  // namespace heddle::hosts
