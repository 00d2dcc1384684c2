#include "cli/manual_flags.h"

#include "cli/commands.h"
#include "cli/manual.h"
#include "cli/options/options.h"
#include "config/machine_settings.h"
#include "config/repository_settings.h"
#include "output/terminal/terminal.h"
#include "run/setup/exit_code.h"
#include "support/base/error.h"
#include "workflow/expr/json.h"
#include "workflow/model/events.h"
#include "workflow/model/json_schema.h"

namespace heddle::cli {
namespace {

/// The argument of a command that takes just one of `choices`.
std::string parse_choice(Options& options, Strings arguments, const char* shown, const char* help,
                         const Strings& choices) {
  std::string choice;
  options.positional(shown, choice, help, choices);
  options.parse(std::move(arguments));
  if (has(choices, choice)) return choice;
  const auto noun = ascii_lower(shown);
  throw InvalidInput(
      choice.empty() ? cat("name the ", noun, ": ", join(choices))
                     : cat("unknown ", noun, ' ', quote(choice), "; ", suggest(choice, choices)));
}

}  // namespace

int help(Strings arguments) {
  Options options("help", "Lists the commands, or shows the flags of one.",
                  {"run", "--man | man -l -"});
  Strings names;
  for (const auto& command : subcommands()) names.emplace_back(command.name);
  std::string topic;
  bool man = false;
  options.positional("[TOPIC]", topic, "A command", std::move(names));
  Options::Group(options, "Flags").flag("--man", man, "Print all commands as a man page");
  options.parse(std::move(arguments));
  if (workflow::find_event_kind(topic) != nullptr) topic = "run";
  if (man) {
    output::print(man_page());
  } else {
    output::print(topic.empty() ? overview() : help_text(find_subcommand(topic).describe()));
  }
  return run::kExitSuccess;
}

int completion(Strings arguments) {
  Options options("completion",
                  "Prints a script that completes commands and flags. The packages install these.",
                  {"bash > ~/.local/share/bash-completion/completions/heddle", "fish | source"});
  const auto name = parse_choice(options, std::move(arguments), "SHELL", "bash, zsh or fish",
                                 words("bash zsh fish"));
  if (name == "bash") output::print(bash_completions());
  if (name == "zsh") output::print(zsh_completions());
  if (name == "fish") output::print(fish_completions());
  return run::kExitSuccess;
}

int settings_schema(Strings arguments) {
  Options options("schema", "Prints the JSON Schema of a settings file, for editors.",
                  {"repository > heddle.schema.json"});
  const auto kind = parse_choice(options, std::move(arguments), "KIND",
                                 "machine for config.yml, or repository for .github/heddle.yml",
                                 words("machine repository"));
  const auto schema = kind == "machine" ? config::machine_schema() : config::repository_schema();
  output::print(
      expr::to_pretty_json(workflow::to_json_schema(schema, cat("heddle's ", kind, " settings"))) +
      '\n');
  return run::kExitSuccess;
}

}  // namespace heddle::cli
