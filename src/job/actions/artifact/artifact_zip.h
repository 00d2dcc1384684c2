#pragma once

#include <map>
#include <memory>
#include <string>
#include <variant>

#include "job/actions/common/builtin.h"
#include "storage/artifact_content.h"

namespace heddle::actions {

/// Collects the files for an artifact's zip, and writes the zip. If two files have the same name,
/// the one that was added later wins.
class ArtifactZip {
 public:
  /// Reads the step's `compression-level`.
  explicit ArtifactZip(const Invocation& step);

  void add_file(const std::string& name, const std::string& path);
  /// Adds the files of another artifact, with `prefix` before their names. The files stay readable
  /// even if that artifact is deleted.
  void add_artifact(const storage::Artifact& artifact, const std::string& prefix = "");
  /// Removes every file whose path has a part that starts with a dot. Returns how many were
  /// removed.
  std::size_t drop_hidden();

  [[nodiscard]] std::size_t size() const { return members_.size(); }
  void write(int file, const std::string& shown_as) const;

 private:
  struct Inherited {
    std::shared_ptr<const storage::ArtifactContent> content;
    storage::ZipEntry entry;
  };

  const Invocation& step_;
  int level_;
  /// The source of each name in the zip: a path on disk, or a file of another artifact.
  std::map<std::string, std::variant<std::string, Inherited>> members_;
};

}  // namespace heddle::actions
