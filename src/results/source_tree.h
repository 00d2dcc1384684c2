#pragma once

#include <string>
#include <utility>

#include "protocol/results.h"

namespace heddle::results {

/// Tells the user's own code from the system's and from dependencies, by the job's workspace.
class SourceTree {
 public:
  /// Touches nothing yet.
  explicit SourceTree(std::string workspace) : workspace_(std::move(workspace)) {}

  /// Marks the frames that are the user's own, makes their paths relative to the workspace, and
  /// gives the finding the place of the innermost. `directory` is where the step worked.
  void place(protocol::Finding& finding, const std::string& directory);
  void place(protocol::TestCase& test, const std::string& directory);

  /// Steps have run, and may have changed the files.
  void forget();

 private:
  std::string workspace_;
};

}  // namespace heddle::results
