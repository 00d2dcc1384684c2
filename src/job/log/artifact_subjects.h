#pragma once

#include <map>
#include <string>
#include <string_view>

#include "protocol/supervisor_requests.h"

namespace heddle::job {

/// The files and images that a job's steps have declared in `GITHUB_ARTIFACTS`, by name and digest,
/// for a later step to attest. Nothing is uploaded.
class ArtifactSubjects {
 public:
  explicit ArtifactSubjects(const protocol::StepEnvironment& step_environment)
      : step_environment_(step_environment) {}

  /// Takes one step's file: a path or `IMAGE@sha256:DIGEST` on each line. Throws `Error`, and then
  /// takes none of it.
  void declare(std::string_view text);
  /// Returns the JSON of `GITHUB_ARTIFACTS_LIST`.
  [[nodiscard]] std::string list() const;

 private:
  struct Subject {
    std::string name;
    std::string digest;
    std::string_view kind;
  };

  [[nodiscard]] Subject read_line(std::string_view line) const;
  [[nodiscard]] Subject read_file_at(std::string_view path) const;

  const protocol::StepEnvironment& step_environment_;
  std::map<std::string, Subject> subjects_;
};

}  // namespace heddle::job
