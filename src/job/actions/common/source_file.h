#pragma once

#include <sys/stat.h>

#include <cstddef>
#include <string>

#include "storage/file_io.h"
#include "support/os/fd.h"

namespace heddle::actions {

/// A file that goes into an archive, with the size that it had when it was opened.
class SourceFile {
 public:
  explicit SourceFile(std::string path);

  [[nodiscard]] const struct stat& status() const { return status_; }
  [[nodiscard]] std::size_t size() const { return static_cast<std::size_t>(status_.st_size); }
  /// Passes the file's content to `sink`. Throws `Error` if the file has shrunk.
  void read(const storage::Sink& sink, const storage::Pulse& pulse) const;

 private:
  std::string path_;
  Fd file_;
  struct stat status_{};
};

}  // namespace heddle::actions
