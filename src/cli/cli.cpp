#include "cli/cli.h"

#include <csignal>
#include <cstring>

#include "cli/commands/commands.h"
#include "cli/internal_commands.h"
#include "cli/manual/manual.h"
#include "cli/options/options.h"
#include "output/terminal/terminal.h"
#include "run/setup/exit_code.h"
#include "run/setup/invalid_files.h"
#include "support/os/fd.h"
#include "workflow/model/events.h"

namespace heddle::cli {
namespace {

/// Other users can read a command line in /proc, so the values of `-s` do not stay in ours.
void erase_secrets(std::span<char*> argv) {
  bool follows_flag = false;
  for (char* argument : argv) {
    const std::string_view text = argument;
    const auto attached = text.starts_with("--secret=") ? text.find('=') + 1 : 0;
    const auto equals = text.find('=', attached);
    const bool is_secret = follows_flag || attached > 0 || text.starts_with("-s");
    follows_flag = text == "-s" || text == "--secret";
    if (is_secret && equals != std::string_view::npos)
      std::memset(argument + equals + 1, '*', text.size() - equals - 1);
  }
}

int dispatch(Strings arguments) {
  const auto command = arguments.empty() ? "--help" : arguments[0];
  if (command == "--help" || command == "-h") {
    output::print(overview(subcommands()));
    return run::kExitSuccess;
  }
  if (command == "--version") {
    output::print("heddle " HEDDLE_VERSION "\n");
    return run::kExitSuccess;
  }
  if (command.starts_with('-') || workflow::find_event_kind(command) != nullptr)
    return run_command(std::move(arguments));

  arguments.erase(arguments.begin());
  if (const auto code = run_internal_command(command, arguments)) return *code;
  return find_subcommand(command).run(std::move(arguments));
}

}  // namespace

int run_program(std::span<char*> argv) {
  try {
    reserve_standard_descriptors();
    static_cast<void>(std::signal(SIGPIPE, SIG_IGN));
    static_cast<void>(
        std::signal(SIGCHLD, SIG_DFL));  // an inherited SIG_IGN would discard exit codes
    Strings arguments(argv.begin() + (argv.empty() ? 0 : 1), argv.end());
    erase_secrets(argv);
    const int code = dispatch(std::move(arguments));
    const auto failure = output::output_failure();
    if (failure.empty()) return code;
    output::print_error(cat("heddle: cannot write the output: ", failure, '\n'));
    return code == run::kExitSuccess ? run::kExitFailure : code;
  } catch (const HelpWanted& wanted) {
    output::print(help_text(*wanted.description));
    return run::kExitSuccess;
  } catch (const run::InvalidFiles& error) {
    output::print_error(cat(error.what(), "heddle: nothing ran\n"));
    return run::kExitInvalid;
  } catch (const std::exception& error) {
    output::print_error(cat("heddle: ", error.what(), '\n'));
    return dynamic_cast<const InvalidInput*>(&error) == nullptr ? run::kExitFailure
                                                                : run::kExitInvalid;
  }
}

}  // namespace heddle::cli
