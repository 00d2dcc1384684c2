#pragma once

#include <cstdint>
#include <type_traits>

#include "protocol/channel.h"

// The one way in which a process asks another for something. A request is a message with a type
// `Response`, and gets one `Reply`. The answering side has a variant of requests, and a handler
// with an overload for each that returns its `Response`.
namespace heddle::protocol {

struct Reply {
  /// The exceptions of protocol/errors.h, which the receiver throws again with the same type.
  enum class Failure : std::uint8_t { other, disk_full, name_taken };

  expr::Value response;
  /// Why there is no response; empty if there is one.
  std::string error;
  Failure failure = Failure::other;

  HEDDLE_MESSAGE("reply", response, error, failure)

  [[nodiscard]] static Reply of(const std::exception& error);
  void throw_if_failed() const;

  /// Returns the response, or throws the error.
  template <typename Response>
  Response get() const {
    throw_if_failed();
    if constexpr (!std::is_void_v<Response>) return decoded<Response>(response);
  }
};

[[nodiscard]] constexpr std::string_view names_of(Reply::Failure /*failure*/) {
  return "other disk-full name-taken";
}

/// A response whose open `file` travels with its reply, which only a Unix socket can do.
template <typename Response>
concept CarriesFile = std::is_same_v<decltype(Response::file), Fd>;

/// Has `handler` carry out the request that is in the variant, and returns the response or the
/// error that it throws. `file` gets the file of a response that carries one.
[[nodiscard]] Reply reply_to(const auto& requests, auto&& handler, Fd* file = nullptr) {
  const auto respond = [&]<typename Request>(const Request& request) -> expr::Value {
    if constexpr (std::is_void_v<typename Request::Response>) {
      handler(request);
      return {};
    } else if constexpr (CarriesFile<typename Request::Response>) {
      typename Request::Response response = handler(request);
      *file = std::move(response.file);
      return encode(response);
    } else {
      const typename Request::Response response = handler(request);
      return encode(response);
    }
  };
  try {
    return {std::visit(respond, requests)};
  } catch (const std::exception& error) {
    return Reply::of(error);
  }
}

/// One end of a socket that carries requests one at a time, and on which both ends block.
class RequestSocket {
 public:
  /// Returns when the descriptor is readable, or throws to give up.
  using Wait = std::function<void(int fd)>;

  /// `lost` is the message of the `Error` that is thrown once the other end is gone. It does not
  /// own the socket, and accepts messages of at most `largest` bytes.
  RequestSocket(int socket, std::size_t largest, const char* lost, Wait wait = nullptr);

  [[nodiscard]] int fd() const { return channel_.input(); }
  void send(const auto& message) { channel_.send_now(message); }
  [[nodiscard]] Frame receive(Fd* file = nullptr);

  /// Returns the response, or throws the error of the other end.
  template <typename Request>
  Request::Response ask(const Request& request) {
    send(request);
    return await<typename Request::Response>();
  }

  template <typename Response>
  Response await() {
    if constexpr (CarriesFile<Response>) {
      Fd file;
      auto response = receive(&file).as<Reply>().get<Response>();
      response.file = std::move(file);
      return response;
    } else {
      return receive().as<Reply>().get<Response>();
    }
  }

  /// Answers one of the variant `Requests`, and anything else with an error. Returns false if the
  /// other end is gone, or has sent bytes that are no frame.
  template <typename Requests>
  bool answer(auto&& handler) {
    const auto frame = try_to_receive(nullptr);
    if (!frame) return false;
    try {
      Fd file;
      const auto reply = reply_to(frame->as<Requests>(), handler, &file);
      channel_.send_now(reply, file.get());
    } catch (const Error& error) {
      send(Reply::of(error));
    }
    return true;
  }

 protected:
  void await_input() const;
  [[noreturn]] void throw_lost() const { throw Error(lost_); }

 private:
  [[nodiscard]] std::optional<Frame> try_to_receive(Fd* file);

  Channel channel_;
  const char* lost_;
  Wait wait_;
};

}  // namespace heddle::protocol
