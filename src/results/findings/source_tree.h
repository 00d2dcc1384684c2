#pragma once

#include <map>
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
  void forget() { *this = SourceTree(std::move(workspace_)); }

 private:
  // The paths that these take and give are relative to the workspace.

  /// The file that `frame` speaks of; empty if the workspace has none, or several that fit as well.
  std::string locate(const protocol::StackFrame& frame, const std::string& directory);
  std::string search(const protocol::StackFrame& frame, const std::string& directory);
  /// Higher is likelier. Below 0, `frame` cannot be in `path`.
  int likelihood(const std::string& path, const protocol::StackFrame& frame);
  bool is_own(const std::string& path);
  void index();

  struct Source {
    std::string text;
    std::ptrdiff_t lines = 0;
  };
  /// Null if it cannot be read.
  const Source* source(const std::string& path);

  std::string workspace_;
  bool is_indexed_ = false;
  std::multimap<std::string, std::string> paths_by_name_;
  std::map<std::string, bool> own_folders_;
  std::map<std::string, std::string> located_;
  std::map<std::string, Source> sources_;
  /// Of `located_` and `sources_`, roughly.
  std::size_t remembered_bytes_ = 0;
};

}  // namespace heddle::results
