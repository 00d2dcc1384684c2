#pragma once

#include <map>
#include <memory>
#include <string>
#include <variant>

#include "job/actions/common/builtin.h"
#include "storage/artifact_content.h"

namespace heddle::actions {

/// What is to go into the zip of an artifact. Of two files with one name, the later counts.
class ArtifactZip {
 public:
  /// Reads the step's `compression-level`.
  explicit ArtifactZip(const Invocation& step);

  void add_file(const std::string& name, const std::string& path);
  /// The files of another artifact, with `prefix` before their names. They stay at hand even if it
  /// is deleted.
  void add_artifact(const storage::Artifact& artifact, const std::string& prefix = "");
  /// Takes out what has a part in its path that starts with a dot, and returns how many.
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
  /// A path, or a file of another artifact.
  std::map<std::string, std::variant<std::string, Inherited>> members_;
};

}  // namespace heddle::actions
