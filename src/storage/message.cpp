#include "storage/message.h"

#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <cstdint>
#include <cstring>

#include "storage/errors.h"
#include "workflow/expr/json.h"

namespace heddle::storage {
namespace {

using Length = std::uint32_t;

/// The arguments of `sendmsg` and `recvmsg`, for the rest of `bytes` and one descriptor.
struct Envelope {
  Envelope(std::string& bytes, std::size_t done) : part{&bytes[done], bytes.size() - done} {
    header.msg_iov = &part;
    header.msg_iovlen = 1;
  }

  void open_for_descriptor() {
    header.msg_control = control.data();
    // Without the padding of CMSG_SPACE, which would let a second descriptor in.
    header.msg_controllen = CMSG_LEN(sizeof(int));
  }

  iovec part;
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
  msghdr header{};
};

bool receive_exactly(int socket, std::string& bytes, Fd& file) {
  for (std::size_t done = 0; done < bytes.size();) {
    Envelope envelope(bytes, done);
    envelope.open_for_descriptor();
    const auto count = ::recvmsg(socket, &envelope.header, MSG_CMSG_CLOEXEC);
    if (count < 0 && errno == EINTR) continue;
    if (count <= 0) return false;
    done += static_cast<std::size_t>(count);
    const auto* attached = CMSG_FIRSTHDR(&envelope.header);
    if (attached != nullptr && attached->cmsg_type == SCM_RIGHTS) {
      int received = -1;
      std::memcpy(&received, CMSG_DATA(attached), sizeof received);
      file = Fd(received);
    }
  }
  return true;
}

}  // namespace

Message answer_with(const std::function<Message()>& work) {
  try {
    auto reply = work();
    return {expr::Object{{"result", reply.body}}, std::move(reply.file)};
  } catch (const std::exception& error) {
    return {expr::Object{{"error", error.what()},
                         {"disk_full", dynamic_cast<const DiskFull*>(&error) != nullptr},
                         {"name_taken", dynamic_cast<const NameTaken*>(&error) != nullptr}}};
  }
}

Message result_of(Message answer) {
  const auto& error = answer.body["error"];
  if (answer.body["disk_full"].truthy()) throw DiskFull(error.string());
  if (answer.body["name_taken"].truthy()) throw NameTaken(error.string());
  if (error.is_string()) throw Error(error.string());
  return {answer.body["result"], std::move(answer.file)};
}

bool send_message(int socket, const Message& message) {
  auto bytes = std::string(sizeof(Length), '\0') + expr::to_json(message.body);
  const auto length = static_cast<Length>(bytes.size() - sizeof(Length));
  std::memcpy(bytes.data(), &length, sizeof length);
  for (std::size_t done = 0; done < bytes.size();) {
    Envelope envelope(bytes, done);
    if (const int file = message.file.get(); done == 0 && file >= 0) {
      envelope.open_for_descriptor();
      const cmsghdr attached{CMSG_LEN(sizeof file), SOL_SOCKET, SCM_RIGHTS};
      std::memcpy(envelope.control.data(), &attached, sizeof attached);
      std::memcpy(&envelope.control[CMSG_LEN(0)], &file, sizeof file);
    }
    const auto count = ::sendmsg(socket, &envelope.header, MSG_NOSIGNAL);
    if (count < 0 && errno != EINTR) return false;
    if (count > 0) done += static_cast<std::size_t>(count);
  }
  return true;
}

std::optional<Message> receive_message(int socket, std::size_t limit) {
  Message message;
  std::string bytes(sizeof(Length), '\0');
  if (!receive_exactly(socket, bytes, message.file)) return std::nullopt;
  Length length = 0;
  std::memcpy(&length, bytes.data(), sizeof length);
  if (length > limit) return std::nullopt;
  bytes.resize(length);
  if (!receive_exactly(socket, bytes, message.file)) return std::nullopt;
  try {
    message.body = expr::parse_json(bytes, expr::JsonDialect::standard);
  } catch (const Error&) {
    return std::nullopt;
  }
  return message;
}

}  // namespace heddle::storage
