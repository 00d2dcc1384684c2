#include "run/setup/past_runs.h"

#include <algorithm>
#include <array>
#include <functional>
#include <utility>

#include "history/index.h"
#include "history/journal.h"
#include "output/terminal/terminal.h"
#include "run/setup/flag_values.h"
#include "run/sources/repository_identity.h"
#include "support/base/error.h"
#include "support/os/files.h"

namespace heddle::run {
namespace {

/// Whether the run was started in another worktree than `root`, as far as its journal tells.
bool is_of_other_worktree(const std::string& run_folder, const std::string& root) {
  try {
    const auto record = history::JournalReader(run_folder).next();
    const auto* started = record ? std::get_if<history::RunStarted>(&record->fact) : nullptr;
    return started != nullptr && started->root != root;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace

std::string runs_folder(const sources::Repository& repository) {
  return cat(state_directory(), "/runs/", repository.key());
}

PastRuns PastRuns::in(const std::string& directory) {
  enter_directory(directory);
  const sources::Repository repository{.root = sources::find_project_root(current_directory())};
  return {repository.root, runs_folder(repository)};
}

int PastRuns::find(const std::string& typed) const {
  const auto runs = history::list_runs(folder);
  if (runs.empty())
    throw InvalidInput(
        cat(root, " has had no run; start one with heddle run, or change folder with -C"));
  const auto found = std::ranges::find_if(runs, [&](int run) { return cat(run) == typed; });
  if (!typed.empty() && found == runs.end())
    throw InvalidInput(cat("there is no run ", quote(typed), "; the latest is ", runs[0]));
  if (!typed.empty()) return *found;
  const auto own = std::ranges::find_if(
      runs, [&](int run) { return !is_of_other_worktree(folder_of(run), root); });
  return own == runs.end() ? runs[0] : *own;
}

std::string directory_for_rerun(const history::RunStarted& earlier, const std::string& directory) {
  auto root = sources::find_project_root(current_directory());
  if (root != earlier.root && is_directory(earlier.root) &&
      sources::Location::of(earlier.root).git_folder == sources::Location::of(root).git_folder) {
    root = earlier.root;
    output::print_error(cat("heddle: run ", earlier.run, " belongs to the worktree ",
                            printable(root), ", whose files are used\n"));
  }
  const auto counterpart = directory == earlier.root || !is_within(directory, earlier.root)
                               ? root
                               : resolve_path(root, relative_path(directory, earlier.root));
  return is_directory(counterpart) ? counterpart : root;
}

history::RunView PastRuns::load(int run) const {
  auto view = history::RunView::load(folder_of(run));
  view.started.run = run;
  return view;
}

std::vector<int> find_jobs(const history::RunView& view, const std::string& typed) {
  using Name = std::function<std::string(int, const history::JobRow&)>;
  const std::array<Name, 4> ways = {[](int, const auto& job) { return job.title; },
                                    [](int, const auto& job) { return job.added.name; },
                                    [](int, const auto& job) { return job.added.id; },
                                    [](int number, const auto&) { return cat(number); }};
  for (const auto& name_of : ways) {
    std::vector<int> found;
    for (const auto& [number, job] : view.jobs) {
      if (typed.empty() || equals_ignoring_case(name_of(number, job), typed))
        found.push_back(number);
    }
    if (!found.empty() || typed.empty()) return found;
  }
  Strings ids;
  for (const auto& [number, job] : view.jobs) {
    if (!has(ids, job.added.id)) ids.push_back(job.added.id);
  }
  throw InvalidInput(cat("run ", view.started.run, " has no job ", quote(typed),
                         ids.empty() ? "" : "; ", suggest(typed, ids, "its jobs")));
}

void take_job_for_run(RunChoice& choice, std::string& job) {
  if (job.empty() && !all_digits(choice.run)) job = std::exchange(choice.run, "");
}

}  // namespace heddle::run
