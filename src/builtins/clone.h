#pragma once

#include <string>

#include "builtins/builtin.h"

namespace heddle::builtins {

/// A repository in the workspace, filled from one on this machine. Methods throw git's message.
class Clone {
 public:
  Clone(const Invocation& step, std::string folder, std::string source)
      : step_(step), folder_(std::move(folder)), source_(std::move(source)) {}

  [[nodiscard]] const std::string& folder() const { return folder_; }
  [[nodiscard]] const std::string& source() const { return source_; }

  /// Makes the folder a repository whose `origin` is `url`, unless it is one.
  void initialize(const std::string& url) const;
  /// A `depth` of 0 is the whole history.
  void fetch(const Strings& refspecs, int depth) const;
  /// The source's object for `revision`, or an empty string.
  [[nodiscard]] std::string find_in_source(const std::string& revision) const;

  std::string git(
      Strings arguments) const;  // NOLINT(modernize-use-nodiscard): often run for effect
  /// Gives an empty string instead of failing.
  [[nodiscard]] std::string ask_git(Strings arguments) const;

 private:
  [[nodiscard]] Captured run_git(Strings arguments, const std::string& directory,
                                 StringMap environment) const;

  const Invocation& step_;
  std::string folder_;
  std::string source_;
};

}  // namespace heddle::builtins
