#include "protocol/channel.h"

#include <poll.h>
#include <unistd.h>

#include <cerrno>

#include "support/base/error.h"
#include "support/os/fd.h"
#include "support/os/files.h"

namespace heddle::protocol {
namespace {

constexpr std::size_t kHeaderSize = 5;
constexpr std::size_t kFlushAbove = std::size_t{32} * 1024;

}  // namespace

void Channel::send(FrameType type, std::string_view payload) {
  if (type == FrameType::log && outgoing_.size() > kMaxPayload) return;
  for (; type == FrameType::log && payload.size() > kMebibyte; payload.remove_prefix(kMebibyte))
    send(type, payload.substr(0, kMebibyte));
  outgoing_ += static_cast<char>(type);
  for (const unsigned shift : {24U, 16U, 8U, 0U})
    outgoing_ += static_cast<char>(payload.size() >> shift);
  outgoing_ += payload;
  if (outgoing_.size() > kFlushAbove) flush();
}

void Channel::wait_only_until(std::function<Instant()> limit) {
  limit_ = std::move(limit);
  make_nonblocking(out_);
}

void Channel::flush() {
  std::string_view rest = outgoing_;
  while (writable_ && !rest.empty()) {
    if (const auto written = ::write(out_, rest.data(), rest.size()); written >= 0) {
      rest.remove_prefix(static_cast<std::size_t>(written));
    } else if (errno == EAGAIN) {
      const Instant limit = limit_ ? limit_() : kNever;
      if (now() >= limit) break;
      pollfd entry{out_, POLLOUT, 0};
      ::poll(&entry, 1, milliseconds_until(limit));
    } else {
      writable_ = errno == EINTR;
    }
  }
  outgoing_.erase(0, writable_ ? outgoing_.size() - rest.size() : outgoing_.size());
}

std::optional<Frame> Channel::await() {
  auto frame = next();
  while (!frame && receive()) frame = next();
  return frame;
}

std::string_view Channel::await_job() {
  const auto frame = await();
  if (!frame || frame->type != FrameType::job)
    throw Error("no job arrived; this command is started by \"heddle run\"");
  return frame->payload;
}

bool Channel::receive() {
  incoming_.erase(0, std::exchange(consumed_, 0));
  const auto bytes = read_some(in_);
  incoming_ += bytes;
  return !bytes.empty();
}

std::optional<Frame> Channel::next() {
  const auto pending = std::string_view(incoming_).substr(consumed_);
  if (pending.size() < kHeaderSize) return std::nullopt;
  std::size_t length = 0;
  for (const char byte : pending.substr(1, 4))
    length = (length << 8U) | static_cast<unsigned char>(byte);
  if (!contains("HJCAELQRWNKPBTOXSM", pending.substr(0, 1)) || length > most_) {
    throw Error("received bytes that are not heddle's protocol");
  }
  if (pending.size() < kHeaderSize + length) return std::nullopt;
  consumed_ += kHeaderSize + length;
  return Frame{static_cast<FrameType>(pending[0]), pending.substr(kHeaderSize, length)};
}

}  // namespace heddle::protocol
