#pragma once

#include <string>

#include "rigs/gpu_project.h"
#include "support/os/files.h"

namespace heddle::test {

/// A project for tests of which code a job gets.
class SourceProject : public testing::Test, public GpuProject {
 protected:
  /// A workflow for pushes and pull requests that checks out with `inputs`, and then traces what
  /// `script` prints.
  void write_checkout(const std::string& inputs, const std::string& script) const {
    write_workflow(
        cat("on: [push, pull_request]\njobs:\n  test:\n    runs-on: ubuntu-latest\n"
            "    steps:\n      - uses: actions/checkout@v4\n        with: {",
            inputs, "}\n      - run: |\n          exec >> \"$TRACE\"\n          ", script, '\n'));
  }

  /// The trace of a command that must succeed.
  [[nodiscard]] Strings trace_of(const std::string& arguments) const {
    write("../trace", "");
    const auto outcome = heddle(arguments);
    EXPECT_EQ(outcome.code, 0) << outcome.log();
    return trace();
  }

  /// Every file below `folder`, those of git included, with its content.
  [[nodiscard]] std::string fingerprint(const std::string& folder = ".") const {
    return shell(cat("find ", folder, " -type f -print0 | sort -z | xargs -0 sha256sum"));
  }
};

}  // namespace heddle::test
