#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "support/os/process.h"

namespace heddle::git {

/// Runs git in one folder. Each way to make a `Git` says whose settings apply. git takes no
/// optional lock, so a command that only reads refreshes no index.
class Git {
 public:
  /// Runs git in the user's repository. The user's settings apply, but no hook runs.
  explicit Git(const std::string& directory, const StringMap& variables = {});
  /// Like the constructor, but a partial clone fetches nothing into itself.
  [[nodiscard]] static Git read_only(const std::string& directory, const StringMap& variables = {});
  /// Runs git to reach a server, or to read a repository that may be one of heddle's bare ones. The
  /// user's settings apply, but git asks no question and no hook runs. Never give it a command that
  /// writes the files of a tree, which those settings would shape.
  [[nodiscard]] static Git for_transfer(Runner run, std::string directory,
                                        const StringMap& variables = {});
  /// None of the user's or the system's settings apply, and no hook runs.
  [[nodiscard]] static Git neutral(const std::string& directory, const StringMap& variables = {});
  /// Runs git in the top folder of a repository that heddle has made and no job can have changed.
  /// None of the user's or the system's settings apply. Its only hooks are those of Git LFS.
  [[nodiscard]] static Git of_heddle(Runner run, const std::string& directory);
  /// Runs git for a built-in action. `run` lays the command's variables over those of the step.
  [[nodiscard]] static Git of_job(Runner run, std::string directory);

  /// Returns a copy whose commands have these settings over all others.
  [[nodiscard]] Git with_settings(const StringMap& settings) const;
  [[nodiscard]] Git with_variables(const StringMap& variables) const;

  [[nodiscard]] Command command(Strings arguments) const;
  /// Returns git's exit code and output, and does not throw if git fails.
  [[nodiscard]] Captured attempt(Strings arguments) const;
  /// Returns git's output, or throws `Error` with git's message.
  std::string run(Strings arguments) const;  // NOLINT(modernize-use-nodiscard): often for effect
  /// Like `run`, with standard input. A `Runner` has no input, so this does not go through it.
  // NOLINTNEXTLINE(modernize-use-nodiscard): often run for effect
  std::string run(Strings arguments, std::string_view input) const;
  /// Like `run`, but returns only the first line.
  [[nodiscard]] std::string line(Strings arguments) const;
  /// Like `run`, but returns the lines that are not blank, trimmed.
  [[nodiscard]] Strings lines(Strings arguments) const;
  /// Returns nothing if git fails.
  [[nodiscard]] std::optional<std::string> ask(Strings arguments) const;
  /// Returns the commit that `revision` names, or an empty string.
  [[nodiscard]] std::string commit_of(const std::string& revision) const;
  [[nodiscard]] bool is_ancestor(const std::string& commit, const std::string& of) const;
  /// Returns the objects of the refs below `prefixes`, by the refs' full names. Throws `Error`.
  [[nodiscard]] StringMap refs(Strings prefixes) const;

 private:
  Git(Runner run, std::string directory, StringMap environment, Strings start);
  [[nodiscard]] std::string output_of(Captured result) const;

  Runner run_;
  std::string directory_;
  StringMap environment_;
  /// The words before a command's own arguments.
  Strings start_;
  std::string failure_ = "git failed";
};

/// Returns the records of git's `-z` output.
[[nodiscard]] Strings split_records(std::string_view output);
/// Returns one of git's messages without `url`, if that URL can hold a password.
[[nodiscard]] std::string hide_credentials(std::string_view message, std::string_view url);

}  // namespace heddle::git
