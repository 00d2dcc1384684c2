#include "support/git/git_commands.h"

#include "support/base/error.h"
#include "support/base/units.h"
#include "support/os/files.h"
#include "support/os/git_variables.h"

namespace heddle::git {

Captured try_git(const Runner& run, Strings arguments, const std::string& directory,
                 const StringMap& variables) {
  arguments.insert(arguments.begin(), {"git", "-c", "core.hooksPath=/dev/null", "-c",
                                       "core.fsmonitor=", "-c", "safe.bareRepository=all"});
  Command command{"", std::move(arguments), users_git_environment(), directory};
  command.environment["GIT_TERMINAL_PROMPT"] = "0";
  overlay(command.environment, variables);
  return run(command);
}

std::string git(const Runner& run, Strings arguments, const std::string& directory,
                const StringMap& variables) {
  return output_of_git(try_git(run, std::move(arguments), directory, variables));
}

Command neutral_git_command(Strings arguments, const std::string& directory) {
  arguments.insert(arguments.begin(), "git");
  Command command{"", std::move(arguments), neutral_git_environment(), directory};
  // If the repository is damaged, git must not take one in a folder above for it.
  command.environment["GIT_CEILING_DIRECTORIES"] = parent_path(directory);
  return command;
}

std::string neutral_git(const Runner& run, Strings arguments, const std::string& directory) {
  return output_of_git(run(neutral_git_command(std::move(arguments), directory)));
}

std::string output_of_git(Captured result) {
  if (result.exit_code != 0) throw Error(cat("git failed: ", trim(result.err)));
  return std::move(result.out);
}

void add_git_setting(StringMap& variables, const std::string& key, const std::string& value) {
  const auto count = variables.contains("GIT_CONFIG_COUNT") ? variables["GIT_CONFIG_COUNT"]
                                                            : get_variable("GIT_CONFIG_COUNT");
  const auto next = parse_unsigned(count).value_or(0);
  variables[cat("GIT_CONFIG_KEY_", next)] = key;
  variables[cat("GIT_CONFIG_VALUE_", next)] = value;
  variables["GIT_CONFIG_COUNT"] = cat(next + 1);
}

}  // namespace heddle::git
