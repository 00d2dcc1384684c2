#pragma once

#include <map>
#include <string>
#include <utility>

#include "protocol/results.h"

namespace heddle::results {

/// Maps the paths in tools' output to files in the job's workspace, and separates the user's own
/// code from system code and dependencies.
class SourceTree {
 public:
  /// Does not access the disk.
  explicit SourceTree(std::string workspace) : workspace_(std::move(workspace)) {}

  /// Marks the frames in the user's own code, makes their paths relative to the workspace, and
  /// gives the finding the location of the innermost one. `directory` is the step's working
  /// directory.
  void place(protocol::Finding& finding, const std::string& directory);
  void place(protocol::TestCase& test, const std::string& directory);

  /// Drops all cached data. Call this after steps have run, since they may have changed the files.
  void forget() { *this = SourceTree(std::move(workspace_)); }

 private:
  // Every `path` that the private functions take or return is relative to the workspace.

  /// Returns the file that `frame` refers to, or "" if no file in the workspace fits or several fit
  /// equally well.
  std::string locate(const protocol::StackFrame& frame, const std::string& directory);
  std::string search(const protocol::StackFrame& frame, const std::string& directory);
  /// Scores how likely it is that `frame` is in `path`. A negative score rules the file out.
  int likelihood(const std::string& path, const protocol::StackFrame& frame);
  bool is_own(const std::string& path);
  void index();

  struct Source {
    std::string text;
    std::ptrdiff_t lines = 0;
  };
  /// Returns the file's cached content, or null if the file cannot be read.
  const Source* source(const std::string& path);

  std::string workspace_;
  bool is_indexed_ = false;
  std::multimap<std::string, std::string> paths_by_name_;
  std::map<std::string, bool> own_folders_;
  std::map<std::string, std::string> located_;
  std::map<std::string, Source> sources_;
  /// The approximate size of `located_` and `sources_` together.
  std::size_t remembered_bytes_ = 0;
};

}  // namespace heddle::results
