#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <string_view>

#include "support/base/text.h"
#include "support/os/fd.h"

namespace heddle::lease {

/// A folder in which any user may have put anything. No link in it is followed, and only plain
/// files are read.
class SharedFolder {
 public:
  struct Entry {
    std::string content;
    /// The kernel's word, unlike anything in the content.
    uid_t owner = 0;
    /// Seconds since it was last written.
    double age = 0;
  };

  /// Makes the folder with `mode`, whatever the umask, if it is missing. Throws `Error`.
  [[nodiscard]] static SharedFolder make(const std::string& path, unsigned mode);
  /// Nothing if it is missing or cannot be read.
  [[nodiscard]] static std::optional<SharedFolder> find(const std::string& path);

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] int fd() const { return fd_.get(); }
  [[nodiscard]] bool is_writable() const;
  /// Whether its path has since been removed, or leads to another folder.
  [[nodiscard]] bool was_replaced() const;

  /// In byte order.
  [[nodiscard]] Strings names(std::string_view prefix) const;
  /// Nothing if it is gone or no plain file. One that is too large or closed to this user is empty.
  [[nodiscard]] std::optional<Entry> read(const std::string& name) const;
  /// A new file that every user can read. Throws `Error`.
  [[nodiscard]] Fd create(const std::string& name) const;
  /// False if it is not there, or is another user's.
  bool remove(const std::string& name) const;

 private:
  SharedFolder(std::string path, Fd fd) : path_(std::move(path)), fd_(std::move(fd)) {}

  std::string path_;
  Fd fd_;
};

/// Everyone may add files, and remove only their own.
constexpr unsigned kOpenToAll = 01777;

}  // namespace heddle::lease
