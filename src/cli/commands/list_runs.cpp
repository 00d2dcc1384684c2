#include <unistd.h>

#include <limits>

#include "cli/commands/commands.h"
#include "history/index.h"
#include "output/terminal/history_report.h"
#include "run/setup/exit_code.h"
#include "support/base/error.h"
#include "workflow/plan/event.h"

namespace heddle::cli {

int list_runs(const RunsRequest& request) {
  const auto conclusions = words("success failure cancelled incomplete running lost unreadable");
  if (!request.conclusion.empty() && !has(conclusions, request.conclusion))
    throw InvalidInput(cat("--status ", quote(request.conclusion), ": ",
                           suggest(request.conclusion, conclusions)));
  const auto past = run::past_runs_in(request.directory);
  const auto allows = [](const std::string& wanted, std::string_view value) {
    return wanted.empty() || wanted == value;
  };
  const auto runs =
      history::Index(past.folder)
          .runs(request.limit == 0 ? std::numeric_limits<std::size_t>::max() : request.limit,
                [&](const history::RunDigest& run) {
                  return allows(request.event, run.event) &&
                         allows(request.conclusion, name_of(run.conclusion)) &&
                         (allows(request.branch, run.ref) ||
                          request.branch == plan::short_ref(run.ref));
                });
  if (request.json) {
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
