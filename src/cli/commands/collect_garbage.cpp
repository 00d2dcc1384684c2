#include <cstdio>

#include "cli/commands/commands.h"
#include "history/index.h"
#include "history/journal.h"
#include "hosts/local/local_host.h"
#include "job/disk/pruning.h"
#include "output/terminal/terminal.h"
#include "results/benchmarks/regression.h"
#include "run/setup/exit_code.h"
#include "run/setup/machine.h"
#include "support/base/clock.h"
#include "support/base/units.h"
#include "support/git/git_stores.h"
#include "support/os/files.h"

namespace heddle::cli {
namespace {

constexpr std::string_view kLeaving = ".removed";

struct Tally {
  std::size_t runs = 0;
  std::size_t bytes = 0;
  std::size_t baselines = 0;
  Strings stuck;
};

/// The newest first.
std::vector<int> doomed_runs(history::Index& index, const GarbageRequest& request, Tally& tally) {
  index.refresh();
  const auto baselines = index.baselines(results::kMostHistory);
  std::set<int> resumed;
  std::vector<int> doomed;
  std::size_t seen = 0;
  std::size_t bytes = 0;
  for (const auto& run : index.runs(SIZE_MAX, [](const auto&) { return true; })) {
    // A resumed run has the logs of the jobs that were kept.
    if (request.max_size > 0 && bytes <= request.max_size)
      bytes += job::disk_usage(index.folder_of(run.run));
    const bool is_due =
        bytes > request.max_size || wall_time() - (run.started + run.seconds) >= request.older_than;
    const bool is_old = ++seen > request.keep && is_due &&
                        run.conclusion != history::Status::running && !resumed.contains(run.run) &&
                        !history::is_being_written(index.folder_of(run.run));
    if (is_old && !baselines.contains(run.run)) {
      doomed.push_back(run.run);
      continue;
    }
    tally.baselines += is_old ? 1 : 0;
    resumed.insert(run.resumes);
  }
  return doomed;
}

void collect_in(const std::string& folder, const GarbageRequest& request, Tally& tally) {
  if (!is_directory(folder)) return;
  history::Index index(folder);
  for (const int run : doomed_runs(index, request, tally)) {
    const auto path = index.folder_of(run);
    const auto size = job::disk_usage(path);
    // By its new name it is no run any more, so a removal that is cut off leaves no half of one.
    if (!request.dry_run && std::rename(path.c_str(), cat(path, kLeaving).c_str()) != 0) {
      tally.stuck.push_back(path);
      continue;
    }
    ++tally.runs;
    tally.bytes += size;
  }
  if (request.dry_run) return;
  for (const auto& name : list_directory(folder)) {
    if (name.ends_with(kLeaving) && !remove_tree(cat(folder, '/', name)))
      tally.stuck.push_back(cat(folder, '/', name));
  }
  index.refresh();
}

}  // namespace

int collect_garbage(const GarbageRequest& request) {
  const auto past = run::past_runs_in(request.directory);
  const auto machine =
      request.runs_only ? config::MachineSettings() : run::load_settings(request.config_file);
  const auto local_host = hosts::LocalHost::for_own_runs(machine.local.profile);
  // These go first, since the index of runs cannot be written on a full disk.
  const auto stores =
      request.runs_only
          ? git::PrunedStores()
          : git::prune_git_stores(local_host.cache, request.older_than, request.dry_run);
  const auto room = request.runs_only ? job::Removed() : local_host.make_room(request.dry_run);
  Tally tally;
  const auto all = parent_path(past.folder);
  for (const auto& name :
       request.all_repositories ? list_directory(all) : Strings{file_name(past.folder)})
    collect_in(cat(all, '/', name), request, tally);
  const auto workspaces =
      request.runs_only
          ? job::Removed()
          : job::remove_workspaces(local_host.work_directory(),
                                   request.all_repositories ? "" : file_name(past.folder),
                                   request.older_than, request.dry_run);

  output::print(cat(request.dry_run ? "Would remove " : "Removed ", count_of(tally.runs, "run"),
                    " and ", count_of(workspaces.count, "workspace"), ": ",
                    format_bytes(tally.bytes + workspaces.bytes), ".\n"));
  if (stores.count > 0)
    output::print(cat(request.dry_run ? "Would remove " : "Removed ",
                      count_of(stores.count, "folder"),
                      " of snapshots and mirrors: ", format_bytes(stores.bytes), ".\n"));
  if (room.count > 0)
    output::print(
        cat(request.dry_run ? "Would remove " : "Removed ", count_of(room.count, "kept folder"),
            " since the disk has less than min-free-disk free: ", format_bytes(room.bytes), ".\n"));
  if (tally.baselines > 0)
    output::print(cat("Kept ", count_of(tally.baselines, "older run"),
                      " with the baselines of benchmarks.\n"));
  for (const auto& path : tally.stuck)
    output::print_error(cat("heddle: cannot remove ", printable(path), "; see who owns it\n"));
  return tally.stuck.empty() ? run::kExitSuccess : run::kExitFailure;
}

}  // namespace heddle::cli
