#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "job/log/artifact_subjects.h"
#include "job/log/command_handler.h"

namespace heddle::job {

/// One step's `GITHUB_ENV`, `GITHUB_OUTPUT`, `GITHUB_PATH`, `GITHUB_STATE`, `GITHUB_STEP_SUMMARY`
/// and `GITHUB_ARTIFACTS`, which start empty, and its `GITHUB_ARTIFACTS_LIST`. They are removed
/// with this object.
class CommandFiles {
 public:
  /// The paths of the files start with `prefix`.
  CommandFiles(const std::string& prefix, ArtifactSubjects& subjects);
  CommandFiles(const CommandFiles&) = delete;
  CommandFiles& operator=(const CommandFiles&) = delete;
  ~CommandFiles();

  /// Returns the paths of the files, by their names in the `github` context.
  [[nodiscard]] const StringMap& paths() const { return paths_; }

  /// Applies what the step wrote. A malformed file sets the step's error, and its lines before
  /// the fault still count.
  void apply(JobLog& log, CommandHandler& commands, JobEffects& job, StepEffects& step) const;

 private:
  StringMap paths_;
  ArtifactSubjects& subjects_;
};

/// Reads `NAME=VALUE` lines and `NAME<<DELIMITER` blocks. Throws `Error` at the first fault.
void read_assignments(
    std::string_view text,
    const std::function<void(const std::string& name, const std::string& value)>& assign);

}  // namespace heddle::job
