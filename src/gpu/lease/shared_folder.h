#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <string_view>

#include "support/base/text.h"
#include "support/os/fd.h"

namespace heddle::lease {

/// A folder in which any user may have put anything. Symbolic links in the folder are never
/// followed, and only regular files are read.
class SharedFolder {
 public:
  struct Entry {
    std::string content;
    /// The file's owner. Unlike the content, this comes from the kernel and can be trusted.
    uid_t owner = 0;
    /// The seconds since the file was last written.
    double age = 0;
  };

  /// Opens the folder. A missing folder is created with `mode`, whatever the umask. Throws `Error`
  /// on failure.
  [[nodiscard]] static SharedFolder make(const std::string& path, unsigned mode);
  /// Opens an existing folder. Returns nothing if the folder is missing or cannot be read.
  [[nodiscard]] static std::optional<SharedFolder> find(const std::string& path);

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] int fd() const { return fd_.get(); }
  [[nodiscard]] bool is_writable() const;
  /// Returns whether the folder's path has been removed since it was opened, or now leads to
  /// another folder.
  [[nodiscard]] bool was_replaced() const;

  /// Returns the file names that start with `prefix`, sorted in byte order.
  [[nodiscard]] Strings names(std::string_view prefix) const;
  /// Reads a file. Returns nothing if the file is gone, is not a regular file, or has a second hard
  /// link. The content is empty if the file is too large or this user may not read it.
  [[nodiscard]] std::optional<Entry> read(const std::string& name) const;
  /// Creates a new file that every user can read. Throws `Error` on failure.
  [[nodiscard]] Fd create(const std::string& name) const;
  /// Removes a file. Returns false if the file does not exist or belongs to another user.
  bool remove(const std::string& name) const;

 private:
  SharedFolder(std::string path, Fd fd) : path_(std::move(path)), fd_(std::move(fd)) {}

  std::string path_;
  Fd fd_;
};

/// The mode of a folder in which every user may add files, and may remove only their own.
constexpr unsigned kOpenToAll = 01777;

}  // namespace heddle::lease
