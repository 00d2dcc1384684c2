#include "run/sources/path_keyed_state.h"

#include <algorithm>
#include <map>

#include "history/journal.h"
#include "run/sources/repository_record.h"
#include "support/os/files.h"

namespace heddle::sources {
namespace {

/// The result's `root` is empty if the run's journal cannot be read.
StoredRun read_stored_run(const std::string& runs_folder, int number) {
  const auto folder = cat(runs_folder, '/', number);
  try {
    const auto record = history::JournalReader(folder).next();
    const auto* run = record ? std::get_if<history::RunStarted>(&record->fact) : nullptr;
    if (!record || run == nullptr) return {number, time_written(folder)};
    const bool has_head = !run->uncommitted || run->commit_lacks_changes || !run->head.empty();
    return {number, record->time, run->root,
            run->repository.starts_with("local/") ? "" : ascii_lower(run->repository),
            has_head ? run->base_commit() : ""};
  } catch (const Error&) {
    return {number, time_written(folder)};
  }
}

/// Runs that had one remote, and were all made either before or after this clone was.
struct RunGroup {
  bool has_commits = false;
  /// One commit is enough, since others may have been rewritten and then pruned.
  bool has_present_commit = false;
};

}  // namespace

std::string runs_folder_of(const std::string& key) {
  return cat(state_directory(), "/runs/", key);
}

std::string caches_folder_of(const std::string& key) {
  return cat(cache_directory(), "/caches/v1/", key);
}

std::vector<int> run_numbers_in(const std::string& folder) {
  std::vector<int> numbers;
  for (const auto& name : list_directory(folder)) {
    if (all_digits(name) && name.size() < 10 && name[0] != '0') numbers.push_back(std::stoi(name));
  }
  std::ranges::sort(numbers);
  return numbers;
}

std::vector<StoredRun> stored_runs(const std::string& key, std::size_t limit) {
  const auto folder = runs_folder_of(key);
  const auto numbers = run_numbers_in(folder);
  std::vector<StoredRun> runs;
  for (auto at = numbers.size() - std::min(limit, numbers.size()); at < numbers.size(); ++at)
    runs.push_back(read_stored_run(folder, numbers[at]));
  return runs;
}

std::vector<StoredRun> runs_at_path(const std::string& worktree, const Location& location,
                                    const Origin& origin) {
  auto runs = stored_runs(path_key(worktree), SIZE_MAX);
  Strings commits;
  for (const auto& run : runs) commits.push_back(run.commit);
  const auto present = present_commits(location, commits);
  const auto precedes_clone = [&](const StoredRun& run) { return run.time < location.created; };
  std::map<std::pair<std::string, bool>, RunGroup> groups;
  for (const auto& run : runs) {
    auto& group = groups[{run.remote, precedes_clone(run)}];
    group.has_commits |= !run.commit.empty();
    group.has_present_commit |= present.contains(run.commit);
  }
  const auto is_own = [&](const StoredRun& run) {
    // Only the user can have put a run of another folder here.
    if (run.root != worktree) return true;
    const auto& group = groups.at({run.remote, precedes_clone(run)});
    // The remote of one clone can change, but a new clone of another remote is a fork.
    if (precedes_clone(run) && origin.contradicts(run.remote)) return false;
    if (!group.has_commits) return run.time >= time_created(worktree);
    return group.has_present_commit ||
           (origin.is_shallow && !run.remote.empty() && run.remote == origin.remote);
  };
  // A run that cannot be read goes with the run before it, or else with the first that can.
  const auto readable =
      std::ranges::find_if(runs, [](const auto& run) { return !run.root.empty(); });
  bool previous = readable == runs.end() || is_own(*readable);
  for (auto& run : runs) previous = run.is_own = run.root.empty() ? previous : is_own(run);
  return runs;
}

}  // namespace heddle::sources
