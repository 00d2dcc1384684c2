#pragma once

#include <string>
#include <vector>

#include "storage/store.h"

namespace heddle::dashboard {

struct Download {
  storage::Artifact artifact;
  /// The folder within the run's that has it. Each workflow of a run has its own.
  std::string entry_directory;

  /// The last part of its path, which is unique within the run.
  [[nodiscard]] std::string key() const;
};

[[nodiscard]] std::vector<Download> downloads_of(const std::string& run_folder);

}  // namespace heddle::dashboard
