#include "protocol/request.h"

#include "protocol/errors.h"

namespace heddle::protocol {

Reply Reply::of(const std::exception& error) {
  Reply reply{.error = error.what()};
  if (dynamic_cast<const DiskFull*>(&error) != nullptr) reply.failure = Failure::disk_full;
  if (dynamic_cast<const NameTaken*>(&error) != nullptr) reply.failure = Failure::name_taken;
  return reply;
}

void Reply::throw_if_failed() const {
  if (failure == Failure::disk_full) throw DiskFull(error);
  if (failure == Failure::name_taken) throw NameTaken(error);
  if (!error.empty()) throw Error(error);
}

RequestSocket::RequestSocket(int socket, std::size_t largest, const char* lost, Wait wait)
    : channel_(socket, socket), lost_(lost), wait_(std::move(wait)) {
  channel_.accept_at_most(largest);
}

void RequestSocket::await_input() const {
  if (wait_) wait_(fd());
}

Frame RequestSocket::receive(Fd* file) {
  await_input();
  const auto frame = try_to_receive(file);
  if (!frame) throw_lost();
  return *frame;
}

std::optional<Frame> RequestSocket::try_to_receive(Fd* file) {
  try {
    return channel_.await(file);
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace heddle::protocol
