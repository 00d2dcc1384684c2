#include "hosts/transport/tunnel.h"

#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <cerrno>

#include "support/base/error.h"
#include "support/base/units.h"
#include "support/os/files.h"

namespace heddle::hosts {
namespace {

using protocol::FrameType;

constexpr std::size_t kBacklog = kMebibyte;
constexpr std::size_t kMostStreams = 16;
constexpr std::size_t kDigits = 8;
constexpr double kBeatsPerTimeout = 6;

constexpr char kData = 'd';
constexpr char kEnd = 'e';
constexpr char kReset = 'r';

}  // namespace

Tunnel::Tunnel(protocol::Channel& far, protocol::Channel& near, double timeout, Handlers handlers)
    : far_(far), near_(near), timeout_(timeout), handlers_(std::move(handlers)) {
  for (auto* channel : {&far, &near}) channel->wait_only_until([] { return 0; });
}

void Tunnel::open_stream(Fd socket) {
  if (!far_open_) return;
  streams_[++last_stream_].socket = std::move(socket);
  send_stream_frame(kData, last_stream_);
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
  // What was read together with the frame that began the work wakes no poll.
  if (std::exchange(is_new_, false)) deadline = 0;
  if (now() >= beat_at_) {
    if (far_open_ && !muted && far_.unwritten() == 0) far_.send(FrameType::beat);
    beat_at_ = now() + (timeout_ / kBeatsPerTimeout);
  }
  far_.flush();
  near_.flush();
  const bool hears_far = far_open_ && !is_congested();
  // The side that accepts streams gets only orders from near, and those must not wait.
  const bool hears_near = near_open_ && (far_has_room() || handlers_.accept_stream);
  std::vector<pollfd> entries;
  const auto watch = [&](bool wanted, int fd, short events) {
    if (wanted) entries.push_back({fd, events, 0});
  };
  watch(hears_far, far_.input(), POLLIN);
  watch(hears_near, near_.input(), POLLIN);
  watch(far_.unwritten() > 0, far_.output(), POLLOUT);
  watch(near_.unwritten() > 0, near_.output(), POLLOUT);
  for (const auto& [number, stream] : streams_) {
    watch(!stream.ended_here && far_has_room(), stream.socket.get(), POLLIN);
    watch(!stream.unwritten.empty(), stream.socket.get(), POLLOUT);
  }
  for (const int fd : others) watch(true, fd, POLLIN);
  ::poll(entries.data(), entries.size(), milliseconds_until(std::min(deadline, beat_at_)));

  if (!hears_far) excuse_silence();
  if (hears_far) hear_far();
  if (hears_near) {
    if (is_readable(near_.input())) near_open_ = near_.receive();
    while (const auto frame = near_.next()) handlers_.from_near(*frame);
  }
  for (auto entry = streams_.begin(); entry != streams_.end();)
    entry = move_bytes(entry->first, entry->second) ? std::next(entry) : streams_.erase(entry);
  far_.flush();
  near_.flush();
}

// Only whole frames are signs of life, or noise could keep a dead connection alive.
void Tunnel::hear_far() {
  if (is_readable(far_.input())) far_open_ = far_.receive();
  while (const auto frame = far_.next()) {
    excuse_silence();
    if (frame->type == FrameType::stream) {
      take_stream_frame(frame->payload);
    } else if (frame->type != FrameType::beat) {
      handlers_.from_far(*frame);
    }
  }
}

void Tunnel::take_stream_frame(std::string_view payload) {
  const auto number =
      payload.size() > kDigits ? parse_unsigned(payload.substr(1, kDigits)) : std::nullopt;
  if (!number) throw Error("received bytes that are not heddle's protocol");
  if (*number > last_stream_ && handlers_.accept_stream) {
    if (streams_.size() >= kMostStreams) throw Error("it asked for too many things at once");
    if (streams_.empty()) streamed_ = 0;
    last_stream_ = *number;
    streams_[*number].socket = handlers_.accept_stream();
  }
  const auto found = streams_.find(*number);
  if (found == streams_.end()) return;
  found->second.unwritten += payload.substr(1 + kDigits);
  streamed_ += payload.size() - 1 - kDigits;
  found->second.ended_there |= payload[0] != kData;
  // The far socket takes no more, which the writer here learns as from a pipe.
  if (payload[0] == kReset) ::shutdown(found->second.socket.get(), SHUT_RD);
}

void Tunnel::send_stream_frame(char kind, std::uint64_t number, std::string_view data) {
  const auto digits = cat(number);
  far_.send(FrameType::stream, cat(kind, std::string(kDigits - digits.size(), '0'), digits, data));
}

bool Tunnel::move_bytes(std::uint64_t number, Stream& stream) {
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
    send_stream_frame(bytes.empty() ? kEnd : kData, number, bytes);
  }
  if (!stream.ended_here) return true;
  pollfd state{socket, 0, 0};
  if (::poll(&state, 1, 0) == 0) return true;
  // Both directions are closed.
  send_stream_frame(kReset, number);
  return false;
}

}  // namespace heddle::hosts
