#include "support/git/git.h"

#include "support/base/error.h"
#include "support/git/git_variables.h"
#include "support/os/files.h"

namespace heddle::git {
namespace {

Strings git_without_hooks() {
  return {"git", "-c", "core.fsmonitor=", "-c", "core.hooksPath=/dev/null"};
}

}  // namespace

Git::Git(Runner run, std::string directory, StringMap environment, Strings start)
    : run_(std::move(run)),
      directory_(std::move(directory)),
      environment_(std::move(environment)),
      start_(std::move(start)) {
  environment_["GIT_OPTIONAL_LOCKS"] = "0";
}

Git::Git(const std::string& directory, const StringMap& variables)
    : Git(run_plainly, directory, users_git_environment(), git_without_hooks()) {
  overlay(environment_, variables);
  failure_ += " in " + directory;
}

Git Git::read_only(const std::string& directory, const StringMap& variables) {
  return Git(directory, without_lazy_fetch()).with_variables(variables);
}

Git Git::for_transfer(Runner run, std::string directory, const StringMap& variables) {
  Git git(std::move(run), std::move(directory), users_git_environment(), git_without_hooks());
  git.start_.insert(git.start_.end(), {"-c", "safe.bareRepository=all"});
  git.environment_["GIT_TERMINAL_PROMPT"] = "0";
  overlay(git.environment_, variables);
  return git;
}

Git Git::neutral(const std::string& directory, const StringMap& variables) {
  Git git(run_plainly, directory, neutral_git_environment(), git_without_hooks());
  overlay(git.environment_, variables);
  git.failure_ += " in " + directory;
  return git;
}

Git Git::of_heddle(Runner run, const std::string& directory) {
  Git git(std::move(run), directory, neutral_git_environment(), {"git"});
  // If the repository is damaged, git must not take one in a folder above for it.
  git.environment_["GIT_CEILING_DIRECTORIES"] = parent_path(directory);
  return git;
}

Git Git::of_job(Runner run, std::string directory) {
  return {std::move(run), std::move(directory), {}, {"git"}};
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

Captured Git::attempt(Strings arguments) const {
  return run_(command(std::move(arguments)));
}

std::string Git::output_of(Captured result) const {
  if (result.exit_code != 0) throw Error(cat(failure_, ": ", trim(result.err)));
  return std::move(result.out);
}

std::string Git::run(Strings arguments) const {
  return output_of(attempt(std::move(arguments)));
}

std::string Git::run(Strings arguments, std::string_view input) const {
  return output_of(capture(command(std::move(arguments)), input));
}

std::string Git::line(Strings arguments) const {
  return std::string(first_line(run(std::move(arguments))));
}

Strings Git::lines(Strings arguments) const {
  return words(run(std::move(arguments)), "\n");
}

std::optional<std::string> Git::ask(Strings arguments) const {
  auto result = attempt(std::move(arguments));
  return result.exit_code == 0 ? std::optional(std::move(result.out)) : std::nullopt;
}

std::string Git::commit_of(const std::string& revision) const {
  return std::string(
      trim(ask({"rev-parse", "--quiet", "--verify", "--end-of-options", revision + "^{commit}"})
               .value_or("")));
}

bool Git::is_ancestor(const std::string& commit, const std::string& of) const {
  return ask({"merge-base", "--is-ancestor", "--end-of-options", commit, of}).has_value();
}

StringMap Git::refs(Strings prefixes) const {
  prefixes.insert(prefixes.begin(), {"for-each-ref", "--format=%(refname) %(objectname)"});
  StringMap refs;
  for (const auto& ref : lines(std::move(prefixes))) {
    if (const auto parts = words(ref); parts.size() == 2) refs.emplace(parts[0], parts[1]);
  }
  return refs;
}

std::string hide_credentials(std::string_view message, std::string_view url) {
  return contains(url, "@") ? replace_all(message, url, "the remote") : std::string(message);
}

Strings split_records(std::string_view output) {
  auto records = split(output, '\0');
  records.pop_back();
  return records;
}

}  // namespace heddle::git
