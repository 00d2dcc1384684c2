#include "run/sources/git.h"

#include "support/base/error.h"
#include "support/os/git_variables.h"

namespace heddle::sources {

Git::Git(std::string directory, const StringMap& variables)
    : directory_(std::move(directory)), environment_(users_git_environment()) {
  environment_["GIT_OPTIONAL_LOCKS"] = "0";
  overlay(environment_, variables);
}

Git Git::read_only(std::string directory, const StringMap& variables) {
  return Git(std::move(directory), without_lazy_fetch()).with_variables(variables);
}

Git Git::neutral(std::string directory, const StringMap& variables) {
  Git git(std::move(directory));
  git.environment_ = neutral_git_environment();
  return git.with_variables(variables);
}

Git Git::with_settings(const StringMap& settings) const {
  auto git = *this;
  // Unlike -c, this option takes a key with "=" in it.
  for (const auto& [key, value] : settings) {
    const auto variable = cat("HEDDLE_GIT_SETTING_", git.start_.size());
    git.environment_[variable] = value;
    git.start_.push_back(cat("--config-env=", key, '=', variable));
  }
  return git;
}

Git Git::with_variables(const StringMap& variables) const {
  auto git = *this;
  overlay(git.environment_, variables);
  return git;
}

Command Git::command(Strings arguments) const {
  arguments.insert(arguments.begin(), start_.begin(), start_.end());
  return {"", std::move(arguments), environment_, directory_};
}

std::string Git::run(Strings arguments, std::string_view input) const {
  auto result = capture(command(std::move(arguments)), input);
  if (result.exit_code != 0) throw Error(cat("git failed in ", directory_, ": ", trim(result.err)));
  return std::move(result.out);
}

std::optional<std::string> Git::ask(Strings arguments) const {
  auto result = capture(command(std::move(arguments)));
  return result.exit_code == 0 ? std::optional(std::move(result.out)) : std::nullopt;
}

std::string Git::commit_of(const std::string& revision) const {
  return std::string(
      trim(ask({"rev-parse", "--quiet", "--verify", "--end-of-options", revision + "^{commit}"})
               .value_or("")));
}

Strings split_records(std::string_view output) {
  auto records = split(output, '\0');
  records.pop_back();
  return records;
}

}  // namespace heddle::sources
