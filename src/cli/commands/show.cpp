#include <unistd.h>

#include "cli/commands/commands.h"
#include "cli/options/shared_flags.h"
#include "output/terminal/folding.h"
#include "output/terminal/history_report.h"
#include "output/terminal/summary.h"
#include "run/setup/exit_code.h"

namespace heddle::cli {

int show_command(Strings arguments) {
  Options options("show", "Shows a run: its jobs, steps, findings, tests and benchmarks.",
                  {"", "12 --json"});
  run::RunChoice which;
  bool json = false;
  add_run_choice(options, which);
  options.flag("--json", json, "All of it as JSON");
  options.parse(std::move(arguments));

  const auto past = run::past_runs_in(which.directory);
  const int number = past.find(which.run);
  const auto view = past.load(number);
  if (json) {
    output::print(output::run_as_json(view, past.folder_of(number)));
  } else {
    output::print_folded(output::describe_in_full(view, past.folder_of(number),
                                                  output::Palette::for_descriptor(STDOUT_FILENO)));
  }
  return run::kExitSuccess;
}

}  // namespace heddle::cli
