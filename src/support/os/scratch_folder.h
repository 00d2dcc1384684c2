#pragma once

#include <string>

#include "support/base/digest.h"
#include "support/os/files.h"

namespace heddle {

/// A new private folder, which is removed with this object.
class ScratchFolder {
 public:
  /// The folder's path is `prefix` and a random ending.
  explicit ScratchFolder(const std::string& prefix) : path_(prefix + random_token()) {
    make_directories(path_, kPrivateFolder);
  }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() { remove_tree(path_); }

  [[nodiscard]] const std::string& path() const { return path_; }

 private:
  std::string path_;
};

}  // namespace heddle
