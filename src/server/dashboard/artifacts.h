#pragma once

#include <string>
#include <vector>

#include "storage/store.h"

namespace heddle::dashboard {

/// An artifact that the dashboard offers for download.
struct Download {
  storage::Artifact artifact;
  /// The artifact's folder within the run's folder. Each workflow of a run has its own.
  std::string entry_directory;

  /// Returns the last part of the download's URL, which is unique within the run.
  [[nodiscard]] std::string key() const;
};

[[nodiscard]] std::vector<Download> downloads_of(const std::string& run_folder);

}  // namespace heddle::dashboard
