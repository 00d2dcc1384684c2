#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "support/os/process.h"

namespace heddle::sources {

/// Runs git in one folder. git takes no optional lock there, so it refreshes no index, and it runs
/// no hook.
class Git {
 public:
  /// With the user's settings.
  explicit Git(std::string directory, const StringMap& variables = {});
  /// The same for a repository that must not change: a partial clone fetches nothing into itself.
  [[nodiscard]] static Git read_only(std::string directory, const StringMap& variables = {});
  /// With none of the user's settings.
  [[nodiscard]] static Git neutral(std::string directory, const StringMap& variables = {});

  /// A copy whose commands have these settings over all others.
  [[nodiscard]] Git with_settings(const StringMap& settings) const;
  [[nodiscard]] Git with_variables(const StringMap& variables) const;

  [[nodiscard]] Command command(Strings arguments) const;
  /// The output, or an `Error` with git's message.
  std::string run(Strings arguments, std::string_view input = {})
      const;  // NOLINT(modernize-use-nodiscard): often run for effect
  /// The same without the final newline.
  [[nodiscard]] std::string line(Strings arguments) const {
    return std::string(first_line(run(std::move(arguments))));
  }
  /// Nothing if git fails.
  [[nodiscard]] std::optional<std::string> ask(Strings arguments) const;
  /// The commit that `revision` names, or an empty string.
  [[nodiscard]] std::string commit_of(const std::string& revision) const;

 private:
  std::string directory_;
  StringMap environment_;
  Strings start_ = {"git", "-c", "core.fsmonitor=", "-c", "core.hooksPath=/dev/null"};
};

/// The records of git's `-z` output.
[[nodiscard]] Strings split_records(std::string_view output);

}  // namespace heddle::sources
