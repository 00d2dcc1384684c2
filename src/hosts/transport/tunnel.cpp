#include "hosts/transport/tunnel.h"

#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <cerrno>

#include "support/base/error.h"
#include "support/os/files.h"

namespace heddle::hosts {
namespace {

constexpr std::size_t kBacklog = kMebibyte;
constexpr std::size_t kMostStreams = 16;
constexpr double kBeatsPerTimeout = 6;

struct Heartbeat {
  HEDDLE_MESSAGE("heartbeat")
};

/// The first of these opens its stream.
struct StreamData {
  static constexpr std::string_view kType = "stream-data";
  std::string_view bytes;
};

/// The sender's socket has no more bytes to give.
struct StreamEnd {
  /// The sender's socket takes no more bytes either.
  bool is_reset = false;

  HEDDLE_MESSAGE("stream-end", is_reset)
};

}  // namespace

Tunnel::Tunnel(protocol::Channel& far, protocol::Channel& near, double timeout, Handlers handlers)
    : far_(far), near_(near), timeout_(timeout), handlers_(std::move(handlers)) {
  for (auto* channel : {&far, &near}) channel->wait_only_until([] { return 0; });
}

void Tunnel::open_stream(Fd socket) {
  if (!far_open_) return;
  streams_[++last_stream_].socket = std::move(socket);
  far_.send(StreamData(), last_stream_);
}

bool Tunnel::is_congested() const {
  return near_.unwritten() > kBacklog || std::ranges::any_of(streams_, [](const auto& entry) {
           return entry.second.unwritten.size() > kBacklog;
         });
}

bool Tunnel::far_has_room() const {
  return !far_open_ || far_.unwritten() < kBacklog;
}

void Tunnel::pump(const std::vector<int>& others, Instant deadline) {
  if (now() >= beat_at_) {
    if (far_open_ && !muted && far_.unwritten() == 0) far_.send(Heartbeat());
    beat_at_ = now() + (timeout_ / kBeatsPerTimeout);
  }
  far_.flush();
  near_.flush();
  const bool reads_far = far_open_ && !is_congested();
  // The side that accepts streams gets only short commands from near, and those must not wait.
  const bool reads_near = near_open_ && (far_has_room() || handlers_.accept_stream);
  std::vector<pollfd> entries;
  const auto watch = [&](bool wanted, int fd, short events) {
    if (wanted) entries.push_back({fd, events, 0});
  };
  watch(reads_far, far_.input(), POLLIN);
  watch(reads_near, near_.input(), POLLIN);
  watch(far_.unwritten() > 0, far_.output(), POLLOUT);
  watch(near_.unwritten() > 0, near_.output(), POLLOUT);
  for (const auto& [number, stream] : streams_) {
    watch(!stream.ended_here && far_has_room(), stream.socket.get(), POLLIN);
    watch(!stream.unwritten.empty(), stream.socket.get(), POLLOUT);
  }
  for (const int fd : others) watch(true, fd, POLLIN);
  ::poll(entries.data(), entries.size(), milliseconds_until(std::min(deadline, beat_at_)));

  if (!reads_far) excuse_silence();
  if (reads_far) read_from_far();
  if (reads_near) {
    if (is_readable(near_.input())) near_open_ = near_.receive();
    while (const auto frame = near_.next()) handlers_.from_near(*frame);
  }
  for (auto entry = streams_.begin(); entry != streams_.end();)
    entry = move_bytes(entry->first, entry->second) ? std::next(entry) : streams_.erase(entry);
  far_.flush();
  near_.flush();
}

// Only whole frames are signs of life, or noise could keep a dead connection alive.
void Tunnel::read_from_far() {
  if (is_readable(far_.input())) far_open_ = far_.receive();
  while (const auto frame = far_.next()) {
    excuse_silence();
    if (frame->is<StreamData>() || frame->is<StreamEnd>()) {
      take_stream_frame(*frame);
    } else if (!frame->is<Heartbeat>()) {
      handlers_.from_far(*frame);
    }
  }
}

void Tunnel::take_stream_frame(const protocol::Frame& frame) {
  if (frame.id > last_stream_ && handlers_.accept_stream) {
    if (streams_.size() >= kMostStreams) throw Error("it asked for too many things at once");
    if (streams_.empty()) streamed_ = 0;
    last_stream_ = frame.id;
    streams_[frame.id].socket = handlers_.accept_stream();
  }
  const auto found = streams_.find(frame.id);
  if (found == streams_.end()) return;
  auto& stream = found->second;
  if (frame.is<StreamData>()) {
    stream.unwritten += frame.body;
    streamed_ += frame.body.size();
    return;
  }
  stream.ended_there = true;
  // The writer on this side then fails as it would on a broken pipe.
  if (frame.as<StreamEnd>().is_reset) ::shutdown(stream.socket.get(), SHUT_RD);
}

bool Tunnel::move_bytes(int number, Stream& stream) {
  const int socket = stream.socket.get();
  if (!stream.unwritten.empty()) {
    const auto count = ::send(socket, stream.unwritten.data(), stream.unwritten.size(),
                              MSG_DONTWAIT | MSG_NOSIGNAL);
    if (count >= 0) {
      stream.unwritten.erase(0, static_cast<std::size_t>(count));
    } else if (errno != EAGAIN && errno != EINTR) {
      stream.unwritten.clear();
      stream.ended_there = true;
    }
  }
  if (stream.ended_there && stream.unwritten.empty()) ::shutdown(socket, SHUT_WR);
  if (!stream.ended_here && far_has_room() && is_readable(socket)) {
    const auto bytes = read_some(socket);
    stream.ended_here = bytes.empty();
    streamed_ += bytes.size();
    if (stream.ended_here) {
      far_.send(StreamEnd(), number);
    } else {
      far_.send(StreamData{bytes}, number);
    }
  }
  if (!stream.ended_here) return true;
  pollfd state{socket, 0, 0};
  if (::poll(&state, 1, 0) == 0) return true;
  far_.send(StreamEnd{true}, number);
  return false;
}

}  // namespace heddle::hosts
