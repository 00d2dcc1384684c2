#pragma once

#include <map>
#include <string>
#include <string_view>

#include "protocol/errands.h"

namespace heddle::worker {

/// The files and images that a job's steps have declared in `GITHUB_ARTIFACTS`, by name and digest,
/// for a later step to attest. Nothing is uploaded.
class ArtifactSubjects {
 public:
  explicit ArtifactSubjects(const protocol::Scene& scene) : scene_(scene) {}

  /// Takes one step's file: a path or `IMAGE@sha256:DIGEST` on each line. Throws `Error`, and then
  /// takes none of it.
  void declare(std::string_view text);
  /// The JSON of `GITHUB_ARTIFACTS_LIST`.
  [[nodiscard]] std::string list() const;

 private:
  struct Subject {
    std::string name;
    std::string digest;
    std::string_view kind;
  };

  [[nodiscard]] Subject read_line(std::string_view line) const;
  [[nodiscard]] Subject read_file_at(std::string_view path) const;

  const protocol::Scene& scene_;
  std::map<std::string, Subject> subjects_;
};

}  // namespace heddle::worker
