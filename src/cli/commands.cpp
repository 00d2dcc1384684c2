#include "cli/commands.h"

#include <array>

#include "cli/commands/eval_command.h"
#include "cli/commands/flags.h"
#include "cli/commands/history_flags.h"
#include "cli/commands/machine_flags.h"
#include "cli/commands/serve_flags.h"
#include "cli/manual_flags.h"
#include "cli/options/options.h"
#include "support/base/error.h"
#include "workflow/model/events.h"

namespace heddle::cli {
namespace {

constexpr std::string_view kWorkflows = "Workflows";
constexpr std::string_view kAfterwards = "After a run";
constexpr std::string_view kMachine = "The machine";
constexpr std::string_view kItself = "heddle itself";

constexpr auto kCommands = std::to_array<Subcommand>({
    {"run", [](Strings arguments) { return run_or_plan(std::move(arguments), false); }, kWorkflows,
     "Run the workflows that an event (default push) triggers"},
    {"plan", [](Strings arguments) { return run_or_plan(std::move(arguments), true); }, kWorkflows,
     "Show what run would do, and why"},
    {"check", check, kWorkflows, "Find mistakes in workflows, actions and settings"},
    {"eval", evaluate_expression, kWorkflows, "Print the value of an expression"},
    {"runs", runs, kAfterwards, "List the runs of this repository"},
    {"show", show, kAfterwards, "Show the jobs, findings, tests and benchmarks of a run"},
    {"logs", logs, kAfterwards, "Print its output"},
    {"report", write_report, kAfterwards, "Write all of that as HTML, Markdown, JUnit or SARIF"},
    {"artifacts", artifacts, kAfterwards, "List its artifacts, or get their files out"},
    {"resume", resume, kAfterwards, "Run again what did not succeed"},
    {"shell", shell, kAfterwards, "Open a shell where a job failed"},
    {"bench", bench, kAfterwards, "Compare the benchmarks of two files or runs"},
    {"serve", serve_repositories, kMachine,
     "Be a CI server: webhooks, schedules, statuses, a dashboard"},
    {"gpus", gpus, kMachine, "List the GPUs, with holder, queue and health"},
    {"lease", with_lease, kMachine, "Run any command under a GPU lease"},
    {"doctor", doctor, kMachine, "Report on the health of this machine and each host"},
    {"recover", recover, kMachine, "Finish the clean-up of runs that died"},
    {"gc", collect_garbage, kMachine, "Remove old runs and workspaces"},
    {"help", help, kItself, "Show the flags of a command, with examples"},
    {"completion", completion, kItself, "Print the completions for bash, zsh or fish"},
    {"schema", settings_schema, kItself, "Print the JSON Schema of a settings file"},
});

}  // namespace

Description Subcommand::describe() const {
  try {
    carry_out({"--help"});
  } catch (const HelpWanted& wanted) {
    return *wanted.description;
  }
  throw Error(cat("heddle ", name, " has no help"));
}

std::span<const Subcommand> subcommands() {
  return kCommands;
}

const Subcommand& find_subcommand(std::string_view name) {
  auto known = workflow::event_names();
  for (const auto& each : kCommands) {
    if (each.name == name) return each;
    known.emplace_back(each.name);
  }
  const auto near = closest(name, known);
  throw InvalidInput(
      cat("unknown command or event ", quote(name),
          near.empty() ? "; see heddle --help" : cat("; did you mean ", quote(near), '?')));
}

}  // namespace heddle::cli
