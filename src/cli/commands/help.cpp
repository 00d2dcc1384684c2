#include "cli/commands/commands.h"
#include "cli/manual/manual.h"
#include "cli/options/options.h"
#include "output/terminal/terminal.h"
#include "run/setup/exit_code.h"
#include "workflow/model/events.h"

namespace heddle::cli {

int help_command(Strings arguments) {
  Options options("help", "Lists the commands, or shows the flags of one.",
                  {"run", "--man | man -l -"});
  Strings names;
  for (const auto& command : subcommands()) names.emplace_back(command.name);
  std::string topic;
  bool man = false;
  options.positional("[TOPIC]", topic, "A command", std::move(names));
  options.flag("--man", man, "Print all commands as a man page");
  options.parse(std::move(arguments));
  if (workflow::find_event_kind(topic) != nullptr) topic = "run";
  if (man) {
    output::print(man_page(subcommands()));
  } else {
    output::print(topic.empty() ? overview(subcommands())
                                : help_text(find_subcommand(topic).describe()));
  }
  return run::kExitSuccess;
}

}  // namespace heddle::cli
