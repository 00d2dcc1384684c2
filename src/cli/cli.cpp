#include "cli/cli.h"

#include <sys/prctl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>

#include "base/fd.h"
#include "cli/eval_command.h"
#include "cli/flags.h"
#include "cli/history_flags.h"
#include "cli/machine_flags.h"
#include "cli/serve_flags.h"
#include "instances/keeper.h"
#include "isolation/container_record.h"
#include "remote/courier.h"
#include "remote/steward.h"
#include "report/terminal.h"
#include "run/exit_code.h"
#include "run/invalid_files.h"
#include "run/recover.h"
#include "serve/runner.h"
#include "supply/supplier.h"
#include "warden/warden.h"
#include "worker/worker.h"
#include "workflow/events.h"

namespace heddle::cli {
namespace {

constexpr std::string_view kUsage =
    R"(heddle runs GitHub Actions workflows, unchanged: here, over SSH, on Slurm or on rented machines.

Usage:
  heddle run [EVENT]    Run the workflows that the event (default push) triggers
  heddle plan [EVENT]   Show what run would do, and why
  heddle check [PATH]   Find mistakes in workflows, actions and settings
  heddle eval EXPR      Print the value of an expression
  heddle EVENT          Short for heddle run EVENT

After a run:
  heddle runs           List the repository's runs
  heddle show [RUN]     Its jobs, findings, tests and benchmarks
  heddle logs [RUN]     Its output
  heddle report [RUN]   All of that as HTML, Markdown, JUnit or SARIF
  heddle artifacts      List its artifacts, or get their files out
  heddle resume [RUN]   Run again what did not succeed
  heddle shell [RUN]    Open a shell where a job failed
  heddle bench compare  Compare the benchmarks of two files or runs

The machine:
  heddle serve          Be a repository's CI: webhooks, schedules, statuses, a dashboard
  heddle gpus           List the GPUs, with holder, queue and health
  heddle lease -- CMD   Run any command under a GPU lease
  heddle doctor         Report on the health of this machine and each host
  heddle recover        Finish the clean-up of runs that died
  heddle gc             Remove old runs and workspaces
  heddle --version

Examples:
  heddle run
  heddle run pull_request --pr-label gpu -s HF_TOKEN

Each command takes --help.
)";

struct Subcommand {
  std::string_view name;
  int (*carry_out)(Strings arguments);
};

constexpr auto kCommands = std::to_array<Subcommand>({
    {"run", [](Strings arguments) { return run_or_plan(std::move(arguments), false); }},
    {"plan", [](Strings arguments) { return run_or_plan(std::move(arguments), true); }},
    {"check", check},
    {"eval", evaluate_expression},
    {"runs", runs},
    {"show", show},
    {"logs", logs},
    {"report", write_report},
    {"artifacts", artifacts},
    {"resume", resume},
    {"shell", shell},
    {"bench", bench},
    {"gpus", gpus},
    {"lease", with_lease},
    {"doctor", doctor},
    {"recover", recover},
    {"gc", collect_garbage},
    {"serve", serve_repositories},
});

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

/// The commands by which heddle starts itself.
int play_role(const std::string& command, const Strings& arguments) {
  ::prctl(PR_SET_NAME, "heddle");  // it was started as /proc/self/exe, or through a loader
  if (command == "worker") return warden::serve_one_job(STDIN_FILENO);
  if (command == "courier") return remote::serve_as_courier(STDIN_FILENO);
  if (command == "supplier") return supply::supply_once(STDIN_FILENO);
  if (command == "steward") return remote::serve_as_steward(arguments.empty() ? "" : arguments[0]);
  if (command == "guest")
    return remote::serve_as_guest(STDIN_FILENO, STDOUT_FILENO, warden::run_job);
  if (command == "keeper") return instances::serve_as_keeper(STDIN_FILENO);
  if (command == "sweeper") return run::serve_as_sweeper(STDIN_FILENO);
  if (command == "runner") return serve::serve_as_runner();
  if (command == "steps") return worker::run_steps(arguments.empty() ? "" : arguments[0]);
  isolation::reclaim_files(arguments);
  return run::kExitSuccess;
}

int dispatch(Strings arguments) {
  const auto command = arguments.empty() ? "--help" : arguments[0];
  if (command == "--help" || command == "-h" || command == "help") {
    report::print(kUsage);
    return run::kExitSuccess;
  }
  if (command == "--version") {
    report::print("heddle " HEDDLE_VERSION "\n");
    return run::kExitSuccess;
  }
  if (command.starts_with('-') || workflow::find_event_kind(command) != nullptr)
    return run_or_plan(std::move(arguments), false);

  arguments.erase(arguments.begin());
  for (const auto& [name, carry_out] : kCommands) {
    if (command == name) return carry_out(std::move(arguments));
  }
  if (among(command, "worker steps reclaim courier supplier steward guest keeper sweeper runner"))
    return play_role(command, arguments);
  Strings known;
  for (const auto& each : kCommands) known.emplace_back(each.name);
  for (auto& event : workflow::event_names()) known.push_back(std::move(event));
  const auto near = closest(command, known);
  throw InvalidInput(
      cat("unknown command or event ", quote(command),
          near.empty() ? "; see heddle --help" : cat("; did you mean ", quote(near), '?')));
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
    return dispatch(std::move(arguments));
  } catch (const run::InvalidFiles& error) {
    report::print_error(cat(error.what(), "heddle: nothing ran\n"));
    return run::kExitInvalid;
  } catch (const std::exception& error) {
    report::print_error(cat("heddle: ", error.what(), '\n'));
    return dynamic_cast<const InvalidInput*>(&error) == nullptr ? run::kExitFailure
                                                                : run::kExitInvalid;
  }
}

}  // namespace heddle::cli
