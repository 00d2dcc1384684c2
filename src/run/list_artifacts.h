#pragma once

#include <string>

namespace heddle::run {

struct ArtifactRequest {
  /// A number; empty for the repository's latest run.
  std::string run;
  /// Where to write the files; empty to list only.
  std::string output;
  bool json = false;
  std::string directory;
};

/// Returns the exit code, or throws `InvalidInput`.
int list_artifacts(const ArtifactRequest& request);

}  // namespace heddle::run
