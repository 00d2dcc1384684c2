#include "protocol/channel.h"

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <span>

#include "support/os/files.h"

namespace heddle::protocol {
namespace {

constexpr char kFrameStart = '\x1e';
constexpr std::size_t kHeaderSize = 10;
constexpr std::size_t kFlushAbove = std::size_t{32} * 1024;

void append_number(std::string& out, std::size_t number) {
  for (const unsigned shift : {24U, 16U, 8U, 0U}) out += static_cast<char>(number >> shift);
}

std::size_t number_in(std::string_view bytes) {
  std::size_t number = 0;
  for (const char byte : bytes) number = (number << 8U) | static_cast<unsigned char>(byte);
  return number;
}

/// The arguments of `sendmsg` and `recvmsg`, for some bytes and one descriptor.
struct Envelope {
  explicit Envelope(std::span<char> bytes) : part{bytes.data(), bytes.size()} {
    header.msg_iov = &part;
    header.msg_iovlen = 1;
    header.msg_control = control.data();
    // The padding of CMSG_SPACE would let a second descriptor in.
    header.msg_controllen = CMSG_LEN(sizeof(int));
  }

  iovec part;
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
  msghdr header{};
};

ssize_t write_part(int out, std::span<char> bytes, int descriptor) {
  if (descriptor < 0) return ::write(out, bytes.data(), bytes.size());
  Envelope envelope(bytes);
  const cmsghdr attached{CMSG_LEN(sizeof descriptor), SOL_SOCKET, SCM_RIGHTS};
  std::memcpy(envelope.control.data(), &attached, sizeof attached);
  std::memcpy(&envelope.control[CMSG_LEN(0)], &descriptor, sizeof descriptor);
  return ::sendmsg(out, &envelope.header, MSG_NOSIGNAL);
}

ssize_t read_part(int in, std::span<char> bytes, Fd* descriptor) {
  if (descriptor == nullptr) return ::read(in, bytes.data(), bytes.size());
  Envelope envelope(bytes);
  const auto count = ::recvmsg(in, &envelope.header, MSG_CMSG_CLOEXEC);
  if (const auto* attached = CMSG_FIRSTHDR(&envelope.header);
      count > 0 && attached != nullptr && attached->cmsg_type == SCM_RIGHTS) {
    int received = -1;
    std::memcpy(&received, CMSG_DATA(attached), sizeof received);
    *descriptor = Fd(received);
  }
  return count;
}

}  // namespace

void Channel::send(Frame frame) {
  if (frame.is<LogText>()) {
    if (outgoing_.size() > kLargestFrame) return;
    for (; frame.body.size() > kMebibyte; frame.body.remove_prefix(kMebibyte))
      send(LogText{frame.body.substr(0, kMebibyte)}, frame.id);
  }
  outgoing_ += {kFrameStart, static_cast<char>(frame.type.size())};
  append_number(outgoing_, static_cast<std::size_t>(frame.id));
  append_number(outgoing_, frame.body.size());
  outgoing_.append(frame.type).append(frame.body);
  if (outgoing_.size() > kFlushAbove) flush();
}

void Channel::wait_only_until(std::function<Instant()> limit) {
  limit_ = std::move(limit);
  make_nonblocking(out_);
}

void Channel::flush() {
  std::span<char> rest = outgoing_;
  while (writable_ && !rest.empty()) {
    if (const auto written = write_part(out_, rest, descriptor_); written >= 0) {
      rest = rest.subspan(static_cast<std::size_t>(written));
      descriptor_ = -1;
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

bool Channel::receive() {
  incoming_.erase(0, std::exchange(consumed_, 0));
  const auto bytes = read_some(in_);
  incoming_ += bytes;
  return !bytes.empty();
}

std::size_t Channel::next_size() const {
  const auto header = pending().substr(0, kHeaderSize);
  const auto body = header.size() < kHeaderSize ? 0 : number_in(header.substr(6));
  if ((!header.empty() && header[0] != kFrameStart) || body > largest_body_)
    throw Error("received bytes that are not heddle's protocol");
  return kHeaderSize + body + (header.size() < kHeaderSize ? 0 : number_in(header.substr(1, 1)));
}

std::optional<Frame> Channel::next() {
  const auto size = next_size();
  const auto bytes = pending().substr(0, size);
  if (bytes.size() < size) return std::nullopt;
  consumed_ += size;
  const auto type = bytes.substr(kHeaderSize, number_in(bytes.substr(1, 1)));
  return Frame{type, static_cast<int>(number_in(bytes.substr(2, 4))),
               bytes.substr(kHeaderSize + type.size())};
}

std::optional<Frame> Channel::await(Fd* descriptor) {
  incoming_.erase(0, std::exchange(consumed_, 0));
  while (incoming_.size() < next_size()) {
    const auto had = incoming_.size();
    incoming_.resize(std::min(next_size(), had + kMebibyte));
    const auto count = read_part(in_, std::span(incoming_).subspan(had), descriptor);
    const int code = count < 0 ? errno : 0;
    incoming_.resize(had + (count < 0 ? 0 : static_cast<std::size_t>(count)));
    if (code == EAGAIN) wait_for_input({in_}, -1);
    if (count <= 0 && code != EAGAIN && code != EINTR) return std::nullopt;
  }
  return next();
}

}  // namespace heddle::protocol
