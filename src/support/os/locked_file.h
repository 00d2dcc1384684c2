#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "support/os/fd.h"

// A folder of small files, each of which a process locks while it is in charge of the file. The
// kernel releases the lock when the process dies, so a file without a lock has been abandoned.
namespace heddle {

/// A file that this process has locked. The file stays when this is destroyed, unless it is
/// removed.
class LockedFile {
 public:
  /// Creates the file and its folder. Nobody sees the file unlocked or half written. With `durable`
  /// the file is on the disk when this returns. Throws `Error`.
  LockedFile(std::string path, std::string_view content, bool durable);
  /// Returns nothing if the file is gone, or if its holder keeps the lock for `seconds`.
  [[nodiscard]] static std::optional<LockedFile> take_over(std::string path, double seconds);

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] int descriptor() const { return file_.get(); }
  [[nodiscard]] std::string read() const { return read_from_start(file_.get()); }
  /// Replaces the content in place, so that the lock stays. Throws `Error`.
  void overwrite(std::string_view content) const;
  void remove();

 private:
  LockedFile(std::string path, Fd file) : path_(std::move(path)), file_(std::move(file)) {}

  std::string path_;
  Fd file_;
};

struct ListedFile {
  std::string name;
  std::string content;
  /// A living process is in charge of the file.
  bool is_locked = false;
};

/// Returns the folder's files in the order of their names, without taking any lock.
[[nodiscard]] std::vector<ListedFile> list_locked_files(const std::string& folder);

/// Adds a line to the file if it exists. This needs no lock.
void append_line(const std::string& path, std::string_view line);

}  // namespace heddle
