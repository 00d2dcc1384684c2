// How a mirror is mended, and kept from growing without end.

#include <cstdio>

#include "server/state/mirror.h"
#include "server/state/task_store.h"
#include "support/base/clock.h"
#include "support/base/units.h"
#include "support/os/files.h"

namespace heddle::server {
namespace {

constexpr std::string_view kRunRefs = "refs/heddle/runs/";
constexpr double kLongestUpkeep = 3600;
/// A commit whose date is further ahead would otherwise never grow old.
constexpr double kClockTolerance = 86'400;

}  // namespace

bool ServedMirror::is_damaged(const Strings& revisions, double seconds) const {
  auto arguments = words("rev-list --quiet --objects --verify-objects");
  arguments.insert(arguments.end(), revisions.begin(), revisions.end());
  const auto result = capture_within(git_.command(std::move(arguments)), seconds, give_up);
  // A git that was killed, or that lacked memory or descriptors, tells nothing about the mirror.
  return result && (result->exit_code == 1 || result->exit_code == 128) &&
         !contains(ascii_lower(result->err), "memory") &&
         !contains(result->err, "Too many open files");
}

void ServedMirror::discard() const {
  const auto branch = read_attribute(default_branch_path());
  const auto aside = root_ + "/damaged";
  remove_tree(aside);
  // By a rename, so that a removal that is cut off leaves no half of a repository.
  if (std::rename(cat(root_, "/.git").c_str(), aside.c_str()) != 0)
    throw_errno("cannot replace the damaged mirror in " + root_);
  remove_tree(aside);
  initialize();
  if (!branch.empty()) write_file(default_branch_path(), branch);
}

bool ServedMirror::discard_if_damaged() const {
  const Fd held = lock();
  if (!is_damaged({"--all"}, kLongestUpkeep)) return false;
  discard();
  return true;
}

void ServedMirror::verify(const std::string& commit, double seconds) const {
  if (is_damaged({"--no-walk", commit}, seconds))
    throw Error(cat("the mirror in ", root_, " is damaged"));
}

void ServedMirror::keep_for_run(int run, const std::string& commit) const {
  static_cast<void>(git_.ask({"update-ref", cat(kRunRefs, run), commit}));
}

void ServedMirror::prune(const std::string& runs_folder, double max_age, bool is_disk_short) const {
  bool has_removed = false;
  {
    const Fd held = lock();
    std::string deletions;
    for (const auto& line :
         words(git_.run({"for-each-ref", "--format=%(refname) %(creatordate:unix)", "refs/pull/",
                         "refs/heddle/"}),
               "\n")) {
      const auto parts = words(line);
      const double age =
          wall_time() - static_cast<double>(parse_unsigned(parts.back()).value_or(0));
      const bool is_due = parts[0].starts_with(kRunRefs)
                              ? !exists(cat(runs_folder, '/', file_name(parts[0])))
                              : is_disk_short || age > max_age || age < -kClockTolerance;
      if (is_due) deletions += cat("delete ", parts[0], '\n');
    }
    has_removed = !deletions.empty();
    if (has_removed) git_.run({"update-ref", "--stdin"}, deletions);
  }
  // An object without a ref gets an hour at least, since a run that is starting may want it.
  auto arguments = words("-c gc.autoDetach=false -c gc.reflogExpire=now gc --quiet");
  arguments.emplace_back(is_disk_short ? "--prune=1.hour.ago" : "--prune=1.day.ago");
  if (!has_removed || !is_disk_short) arguments.emplace_back("--auto");
  static_cast<void>(capture_within(git_.command(std::move(arguments)), kLongestUpkeep, give_up));
}

// The folder .git stays, since it is by that that `heddle runs -C` finds the repository's runs.
void empty_unserved_mirrors(const config::ServeSettings& settings, double unused_seconds) {
  const auto mirrors = serve_folder() + "/repositories/";
  for (const auto& owner : list_directory(mirrors)) {
    for (const auto& name : list_directory(mirrors + owner)) {
      const auto git = cat(mirrors, owner, '/', name, "/.git/");
      if (settings.find(cat(owner, '/', name)) != nullptr ||
          wall_time() - time_written(git + "FETCH_HEAD") < unused_seconds)
        continue;
      for (const auto& part : list_directory(git)) remove_tree(git + part);
    }
  }
}

}  // namespace heddle::server
