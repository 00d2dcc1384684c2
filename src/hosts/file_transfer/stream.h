#pragma once

#include <functional>
#include <optional>
#include <string>

#include "protocol/request.h"

namespace heddle::file_transfer {

/// A file if it has a `size`, a symbolic link if it has a `link`, and otherwise a folder. A file's
/// bytes follow this message without a frame.
struct FileEntry {
  std::string path;
  std::optional<std::size_t> size;
  int mode = 0;
  std::string link;

  HEDDLE_MESSAGE("file", path, size, mode, link)
};

/// The socket of one request between hosts. No descriptor can cross to another machine, so files
/// pass as bytes. Methods throw `Error` if the other end is gone.
class Stream : public protocol::RequestSocket {
 public:
  Stream(Fd socket, std::size_t largest_message, Wait wait = nullptr);

  /// Sends the request, and returns its response. `on_entry` must receive the bytes of each file.
  template <typename Request>
  Request::Response fetch(const Request& request,
                          const std::function<void(const FileEntry&)>& on_entry) {
    send(request);
    auto frame = receive();
    for (; frame.is<FileEntry>(); frame = receive()) on_entry(frame.as<FileEntry>());
    return frame.as<protocol::Reply>().get<typename Request::Response>();
  }

  void send_bytes(int file, std::size_t size) const;
  void receive_bytes(int file, std::size_t size) const;

  void send_file(const Fd& file, const std::string& path, int mode = 0);
  /// Sends a folder's files, folders and links, except for `.git` and the paths in `left_out`.
  void send_tree(const std::string& folder, Strings left_out);

 private:
  void send_entries(const std::string& root, const std::string& below, const Strings& left_out);

  Fd socket_;
};

}  // namespace heddle::file_transfer
