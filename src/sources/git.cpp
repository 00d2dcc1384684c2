#include "sources/git.h"

#include "base/error.h"

namespace heddle::sources {

Git::Git(std::string directory, const StringMap& variables)
    : directory_(std::move(directory)), environment_(inherited_environment()) {
  environment_["GIT_OPTIONAL_LOCKS"] = "0";
  overlay(environment_, variables);
}

Command Git::command(Strings arguments) const {
  arguments.insert(arguments.begin(), {"git", "-c", "core.fsmonitor=false"});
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
