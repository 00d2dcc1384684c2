#pragma once

#include <string>

#include "rigs/project.h"

namespace heddle::test {

/// A project for tests of caches and artifacts.
class StorageProject : public Project {
 public:
  StorageProject() { commit(); }

  /// Runs a job of these steps. In them, `trace:` stands for a `run` whose output is traced.
  [[nodiscard]] Outcome attempt(std::string_view steps) const;
  /// The same for a job that must succeed. Returns its trace.
  Strings run(std::string_view steps) const;

  /// Runs the job with a disk of 2 MiB on `folder`, which is relative to heddle's cache folder.
  [[nodiscard]] Outcome attempt_on_small_disk(std::string_view folder,
                                              std::string_view steps) const;
  [[nodiscard]] bool can_mount() const;

 private:
  void prepare(std::string_view steps) const;
  [[nodiscard]] Outcome with_own_mounts(const std::string& script) const;
};

}  // namespace heddle::test

#define SKIP_WITHOUT_MOUNTS(project) \
  if (!(project).can_mount()) GTEST_SKIP() << "skipped: this user cannot mount a tmpfs"
