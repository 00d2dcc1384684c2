#pragma once

#include <string>
#include <string_view>

#include "workflow/model/schema.h"

namespace heddle::config {

/// `.github/heddle.yml`. Anyone who opens a pull request can change it, so it names no host,
/// command, secret or outside path.
class RepositorySettings {
 public:
  RepositorySettings() = default;
  explicit RepositorySettings(const workflow::Reporter& file);

  /// A repository without the file has no settings. Throws `InvalidInput`.
  [[nodiscard]] static RepositorySettings load(const std::string& root,
                                               workflow::Diagnostics& diagnostics);

  /// A job's `skip-steps`, `gpu-steps`, `results` or `fail-on`.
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
