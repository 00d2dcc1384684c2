#pragma once

#include <string>
#include <vector>

#include "storage/file_io.h"
#include "storage/store.h"
#include "storage/zip_format.h"

namespace heddle::storage {

constexpr const char* kZipType = "application/zip";

/// The files of an artifact: those in its zip, or the one that was uploaded as it is.
class ArtifactContent {
 public:
  /// With `unzip` off, a zip counts as one file.
  ArtifactContent(Artifact artifact, Fd file, Pulse pulse, bool unzip = true);

  [[nodiscard]] bool matches_digest() const;
  [[nodiscard]] std::vector<ZipEntry> entries() const;
  void read(const ZipEntry& entry, const Sink& sink) const;

  struct Layout {
    /// The files go into a folder with the artifact's name.
    bool own_folder = false;
    /// Executable files stay executable. On GitHub, every file comes out with the mode 644.
    bool keep_executable = false;
    /// If this sink is set, it gets all bytes that are written.
    Sink watcher;
  };

  /// Writes nothing outside `folder`, which is absolute, and makes no links. Returns the number of
  /// files.
  std::size_t unpack(const std::string& folder, const Layout& layout) const;

 private:
  Artifact artifact_;
  Fd file_;
  Pulse pulse_;
  bool unzip_;
};

}  // namespace heddle::storage
