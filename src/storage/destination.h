#pragma once

#include <string>
#include <string_view>

#include "support/base/text.h"
#include "support/os/fd.h"

namespace heddle::storage {

/// Like `make_directories`, but tells a full disk by throwing `DiskFull`.
void make_folders(const std::string& path, unsigned mode = 0777);

/// The path that the `name` of an archive's entry has in `folder`. Throws `Error` for a name that
/// is absolute or has `..`.
[[nodiscard]] std::string path_of_entry(const std::string& folder, std::string_view name);

/// Creates what an archive holds, and nothing outside the given places, whatever links are there or
/// are made on the way. It makes missing folders, and replaces a file instead of writing into it.
class Destination {
 public:
  /// `places` are absolute paths of files or folders, and need not exist.
  explicit Destination(const Strings& places);

  /// `mode` is narrowed by the umask.
  [[nodiscard]] Fd create_file(const std::string& path, unsigned mode);
  /// Returns where it is, with links resolved.
  std::string create_folder(const std::string& path);
  /// Returns where it is, with the links above it resolved.
  std::string create_symlink(const std::string& path, const std::string& target);
  void create_hard_link(const std::string& path, const std::string& original);

 private:
  /// `path` with the links above it resolved and the folders above it made.
  [[nodiscard]] std::string locate(const std::string& path);
  void require_inside(const std::string& resolved, const std::string& path) const;

  Strings places_;
  /// Entries come folder by folder, so the last one that was resolved is remembered.
  std::string parent_;
  std::string resolved_parent_;
};

}  // namespace heddle::storage
