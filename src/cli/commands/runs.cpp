#include <unistd.h>

#include <limits>

#include "cli/commands/commands.h"
#include "cli/options/shared_flags.h"
#include "history/index.h"
#include "output/terminal/history_report.h"
#include "run/setup/exit_code.h"
#include "workflow/plan/event.h"

namespace heddle::cli {

int runs_command(Strings arguments) {
  Options options("runs", "Lists the repository's runs, the newest first.",
                  {"", "--branch main --status failure --limit 5"});
  std::string directory;
  std::string branch;
  std::string event;
  std::string conclusion;
  bool json = false;
  std::string limit;
  add_directory_flag(options, directory);
  options.value("-L,--limit", "N", limit, "At most this many (20); 0 for all");
  options.value("--branch", "NAME", branch, "Only those on this branch or tag");
  options.value("--event", "EVENT", event, "Only those of this event");
  options.value("--status", "STATUS", conclusion,
                "success, failure, cancelled, incomplete, running or lost",
                "success failure cancelled incomplete running lost");
  options.flag("--json", json, "The list as JSON");
  options.parse(std::move(arguments));
  const auto most = limit.empty() ? 20 : parse_count("--limit", limit);
  if (!conclusion.empty())
    check_choice("--status", conclusion,
                 "success failure cancelled incomplete running lost unreadable");

  const auto past = run::past_runs_in(directory);
  const auto allows = [](const std::string& wanted, std::string_view value) {
    return wanted.empty() || wanted == value;
  };
  const auto runs =
      history::Index(past.folder)
          .runs(most == 0 ? std::numeric_limits<std::size_t>::max() : most,
                [&](const history::RunEntry& run) {
                  return allows(event, run.event) && allows(conclusion, name_of(run.conclusion)) &&
                         (allows(branch, run.ref) || branch == plan::short_ref(run.ref));
                });
  if (json) {
    output::print(output::runs_as_json(runs));
  } else if (!runs.empty()) {
    output::print(output::runs_as_table(runs, output::Palette::for_descriptor(STDOUT_FILENO)));
  } else if (history::list_runs(past.folder).empty()) {
    output::print(cat(printable(past.root), " has had no run; start one with heddle run.\n"));
  } else {
    output::print("No run matches.\n");
  }
  return run::kExitSuccess;
}

}  // namespace heddle::cli
