#pragma once

#include <functional>
#include <string>

#include "support/base/text.h"
#include "support/os/fd.h"
#include "workflow/expr/value.h"

namespace heddle::file_transfer {

/// One end of a request's socket. Methods throw `Error` if the other end has gone.
class Stream {
 public:
  /// Returns when the descriptor is readable, or throws to give up.
  using Wait = std::function<void(int fd)>;

  explicit Stream(Fd socket, Wait wait = nullptr)
      : socket_(std::move(socket)), wait_(std::move(wait)) {}

  [[nodiscard]] int fd() const { return socket_.get(); }

  void send(const expr::Value& message) const;
  [[nodiscard]] expr::Value receive(std::size_t limit) const;
  /// A successful answer; and the result of the next, whose error is thrown.
  void answer(const expr::Value& result) const;
  expr::Value await_answer() const;  // NOLINT(modernize-use-nodiscard): some have no result

  void send_bytes(int file, std::size_t size) const;
  void receive_bytes(int file, std::size_t size) const;

  /// A folder's files, folders and links. The receiver trusts the sender.
  void send_tree(const std::string& folder, Strings left_out) const;
  void receive_tree(const std::string& folder) const;

 private:
  void send_entries(const std::string& root, const std::string& below,
                    const Strings& left_out) const;

  Fd socket_;
  Wait wait_;
};

}  // namespace heddle::file_transfer
