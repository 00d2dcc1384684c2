#pragma once

#include <string>

#include "base/fd.h"
#include "protocol/job_spec.h"

namespace heddle::worker {

/// The folders of one job. It takes the lowest numbered workspace that no other job holds, so
/// that paths repeat from run to run and compiler caches hit.
class Workspace {
 public:
  explicit Workspace(const protocol::JobSpec& spec);
  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;
  ~Workspace();

  /// `GITHUB_WORKSPACE`.
  [[nodiscard]] const std::string& path() const { return path_; }
  /// `RUNNER_TEMP`.
  [[nodiscard]] std::string temp() const { return root_ + "/_temp"; }
  /// For scripts and command files, which can hold secrets. Never kept.
  [[nodiscard]] const std::string& scratch() const { return scratch_; }

  /// Leaves the workspace for the user to look at, until the job next runs.
  void keep() { kept_ = true; }

 private:
  void claim(const protocol::WorkspaceSpec& spec);

  Fd lock_;
  std::string root_;
  std::string path_;
  std::string scratch_;
  bool kept_;
};

}  // namespace heddle::worker
