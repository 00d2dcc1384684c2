#include "run/sources/repository_key.h"

#include <algorithm>

#include "run/sources/repository.h"
#include "run/sources/state_move.h"
#include "support/base/digest.h"
#include "support/base/error.h"
#include "support/os/files.h"

namespace heddle::sources {
namespace {

/// How many of a record's latest runs are asked for a commit that a new clone has too.
constexpr std::size_t kRunsForRecognition = 50;
/// This file among the runs of a path's key says that several repositories have used that key.
constexpr const char* kMixedMark = "/mixed";

/// The server's mirrors are named after their repositories, and may be fetched anew at any time.
bool is_servers_mirror(const std::string& root) {
  const auto folder = state_directory() + "/serve";
  return is_within(root, folder) || is_within(root, real_path(folder));
}

/// Returns whether nothing has happened since the record was saved that could change it.
bool is_current(const RepositoryRecord& record, const Location& location) {
  return !location.stamp.empty() && record.stamp == location.stamp &&
         record.git_folder == location.git_folder &&
         record.settings_stamp == location.settings_stamp &&
         record.worktrees.contains(location.root) && record.to_move.empty() &&
         (!location.is_git || !record.first_commit.empty());
}

bool has_key(const RepositoryRecord& record, const std::string& key) {
  return record.key == key || std::ranges::any_of(record.worktrees, [&](const auto& entry) {
           return entry.second == key;
         });
}

/// Finds or makes a repository's record, and brings that up to date.
class Recognizer {
 public:
  explicit Recognizer(Location location)
      : location_(std::move(location)), origin_(Origin::of(location_)) {}

  std::string key() && {
    Fd lock;
    try {
      lock = RepositoryRecord::lock();
    } catch (const Error&) {
      return choose().key;  // a state folder that cannot be written can still be read
    }
    auto record = choose();
    // The first commit is of use only while it is there: a new clone may be less deep.
    if (present_commits(location_, {record.first_commit}).empty()) {
      if (const auto& first = own_first_commit(); !first.empty()) record.first_commit = first;
    }
    record.git_folder = location_.git_folder;
    record.stamp = location_.stamp;
    record.settings_stamp = location_.settings_stamp;
    if (!origin_.remote.empty()) record.remote = origin_.remote;
    try {
      add_worktrees(record);
    } catch (const Error&) {
      // On a full disk `heddle gc` must still work. The next command goes on from here.
      return record.key;
    }
    return record.key;
  }

 private:
  const std::string& own_first_commit() {
    if (!first_commit_) first_commit_ = first_commit(location_);
    return *first_commit_;
  }

  /// Matches the same folder of objects, even if moved, or a plain folder that became this clone.
  [[nodiscard]] bool is_same_clone(const RepositoryRecord& record) const {
    const bool is_in_place = record.git_folder == location_.git_folder;
    // Without a stamp a fork cannot be told from a changed remote, which must not lose its history.
    if (location_.stamp.empty())
      return is_in_place &&
             (record.first_commit.empty() || is_on_a_branch(location_, record.first_commit));
    if (is_in_place && record.stamp == stamp_of(location_.root)) return true;
    if (record.stamp != location_.stamp) return false;
    // A clone can be pointed at an unrelated repository, and be filled with that.
    return !origin_.contradicts(record.remote) || origin_.is_shallow ||
           record.first_commit.empty() || is_on_a_branch(location_, record.first_commit);
  }

  [[nodiscard]] bool is_new_clone_in_place(const RepositoryRecord& record) const {
    if (record.git_folder != location_.git_folder || origin_.contradicts(record.remote))
      return false;
    if (origin_.is_shallow && !record.remote.empty() && record.remote == origin_.remote)
      return true;
    Strings commits = {record.first_commit};
    for (const auto& run : stored_runs(record.key, kRunsForRecognition))
      commits.push_back(run.commit);
    return !present_commits(location_, commits).empty();
  }

  RepositoryRecord choose() {
    records_ = RepositoryRecord::all();
    std::ranges::stable_partition(records_,
                                  [&](const auto& each) { return each.remote == origin_.remote; });
    for (const auto& record : records_) {
      if (is_same_clone(record)) return record;
    }
    for (const auto& record : records_) {
      if (is_new_clone_in_place(record)) return record;
    }
    return {.key = new_key()};
  }

  /// Returns whether runs or caches exist under `key` and no record claims them.
  [[nodiscard]] bool is_unclaimed(const std::string& key) const {
    return (exists(runs_folder_of(key)) || exists(caches_folder_of(key))) && !is_taken(key);
  }

  [[nodiscard]] bool is_taken(const std::string& key) const {
    return std::ranges::any_of(records_, [&](const auto& each) { return has_key(each, key); });
  }

  [[nodiscard]] static bool is_all_own(const std::string& key, const std::vector<StoredRun>& runs) {
    return std::ranges::all_of(runs, &StoredRun::is_own) &&
           !exists(runs_folder_of(key) + kMixedMark);
  }

  /// What is stored under the main worktree's path stays there, if it is all this repository's.
  /// Another key is made from facts that last, so that caches are found again without the record.
  std::string new_key() {
    const auto root = location_.main_root();
    if (auto key = path_key(root);
        is_unclaimed(key) && is_all_own(key, runs_at_path(root, location_, origin_)))
      return key;
    auto mark = origin_.is_shallow && !origin_.remote.empty() ? "shallow" : own_first_commit();
    if (mark.empty()) mark = location_.stamp;
    for (int attempt = 0;; ++attempt) {
      auto key = folder_name_for(file_name(root), cat(location_.git_folder, '\n', origin_.remote,
                                                      '\n', mark, '\n', attempt));
      if (!is_taken(key)) return key;
    }
  }

  void add_worktree(const std::string& root, RepositoryRecord& record) const {
    auto& own_key = record.worktrees[root];
    const auto key = path_key(root);
    if (key == record.key || !is_unclaimed(key)) return;
    const auto runs = runs_at_path(root, location_, origin_);
    EarlierRuns earlier{key};
    for (const auto& run : runs) {
      if (run.is_own) earlier.runs.push_back(run.number);
    }
    if (is_all_own(key, runs)) {
      own_key = key;
    } else if (earlier.runs.empty()) {
      return;
    } else {
      write_file(runs_folder_of(key) + kMixedMark, "");
    }
    move_caches(key, runs, record.key);
    record.to_move.push_back(std::move(earlier));
  }

  /// The record says what is to be moved before any run is, since the runs are the evidence.
  void add_worktrees(RepositoryRecord& record) const {
    const auto roots = location_.worktrees();
    std::erase_if(record.worktrees, [&](const auto& entry) {
      return !has(roots, entry.first) && !exists(entry.first);
    });
    for (const auto& root : roots) {
      if (!record.worktrees.contains(root)) add_worktree(root, record);
    }
    record.save(location_.root);
    if (record.to_move.empty()) return;
    for (auto& earlier : record.to_move) {
      move_runs(earlier, record.key);
      // A run that was still going on may have saved more.
      if (has_key(record, earlier.key)) move_caches(earlier.key, {}, record.key);
    }
    std::erase_if(record.to_move, [](const auto& earlier) { return earlier.runs.empty(); });
    record.save(location_.root);
  }

  Location location_;
  Origin origin_;
  std::optional<std::string> first_commit_;
  std::vector<RepositoryRecord> records_;
};

std::string find_key(const std::string& root) {
  if (is_servers_mirror(root)) return path_key(root);
  auto location = Location::of(root);
  if (const auto record = RepositoryRecord::last_at(root); record && is_current(*record, location))
    return record->key;
  return Recognizer(std::move(location)).key();
}

}  // namespace

std::string Repository::key() const {
  if (known_key.empty()) known_key = find_key(root);
  return known_key;
}

WorktreeFolders folders_of_worktree(const std::string& root, const std::string& key) {
  const auto record = RepositoryRecord::with_key(key);
  if (const auto own = record ? lookup(record->worktrees, root) : ""; !own.empty())
    return {own + '/', own};
  return {cat(key, '/', Location::of(root).is_linked ? path_key(root) + '-' : ""), key};
}

}  // namespace heddle::sources
