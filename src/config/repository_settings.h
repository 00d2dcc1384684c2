#pragma once

#include <string>
#include <string_view>

#include "workflow/model/schema.h"

namespace heddle::config {

/// The settings in `.github/heddle.yml`. Anyone who opens a pull request can change that file, so
/// it can name no host, command, secret or path outside the workspace.
class RepositorySettings {
 public:
  RepositorySettings() = default;
  explicit RepositorySettings(const workflow::Reporter& file);

  /// Returns empty settings if the repository has no such file. Throws `InvalidInput`.
  [[nodiscard]] static RepositorySettings load(const std::string& root,
                                               workflow::Diagnostics& diagnostics);

  /// Returns a job's values for `setting`: "skip-steps", "gpu-steps", "results" or "fail-on".
  [[nodiscard]] Strings of_job(std::string_view setting, std::string_view workflow_file,
                               std::string_view job_id) const;

  [[nodiscard]] const workflow::SourcePtr& source() const { return source_; }
  [[nodiscard]] const workflow::Node& root() const { return root_; }

 private:
  workflow::SourcePtr source_;
  workflow::Node root_;
};

[[nodiscard]] workflow::Schema repository_schema();

/// Whether a key under `jobs`, which is `ID` or `FILE:ID`, means this job.
[[nodiscard]] bool names_job(std::string_view key, std::string_view workflow_file,
                             std::string_view job_id);

}  // namespace heddle::config
