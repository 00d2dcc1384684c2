#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <sys/types.h>

#include <functional>
#include <string>
#include <string_view>

#include "support/os/process.h"
#include "workflow/expr/value.h"

namespace heddle::test {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

/// A folder that is removed with this object. Its name has a space and an accent, on purpose.
class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  [[nodiscard]] std::string path(std::string_view relative = "") const;
  /// Makes the folders above it; a file that starts with `#!` is executable.
  void write(std::string_view relative, std::string_view content) const;

 private:
  std::string path_;
};

struct Outcome {
  int code = 0;
  std::string out;
  std::string err;

  [[nodiscard]] std::string log() const { return out + err; }
  [[nodiscard]] expr::Value json() const;
};

/// A git repository to run the real program in, with a home folder of its own. Steps report by
/// appending lines to the file at `$TRACE`.
class Project {
 public:
  Project();

  /// Paths are relative to the repository; "../home" is the home folder.
  [[nodiscard]] std::string path(std::string_view relative = "") const;
  void write(std::string_view relative, std::string_view content) const;
  void write_workflow(std::string_view content) const {
    write(".github/workflows/main.yml", content);
  }
  /// A workflow of one job, "test", with these lines under `steps`.
  void write_steps(std::string_view steps) const;

  /// Runs bash in the repository, and throws if it fails.
  std::string shell(const std::string& script) const;
  void commit() const { shell("git add -A && git commit -q --allow-empty -m work"); }

  /// `arguments` are split by the shell.
  [[nodiscard]] Outcome heddle(const std::string& arguments) const;
  /// Leaves the program running. `finish` waits for it.
  [[nodiscard]] pid_t start(const std::string& arguments) const;
  [[nodiscard]] Outcome finish(pid_t pid) const;

  [[nodiscard]] Strings trace() const;
  /// Waits until the trace has `line`, and throws if that takes too long.
  void await(const std::string& line) const;

  StringMap environment;

 private:
  TemporaryFolder folder_;
};

/// The reference pipelines may run only where this holds.
[[nodiscard]] bool only_loopback_exists();

/// Waits until `condition` holds; false if that takes too long.
[[nodiscard]] bool eventually(const std::function<bool()>& condition);

}  // namespace heddle::test
