#include "warden/pruning.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <vector>

#include "base/clock.h"
#include "base/files.h"
#include "base/units.h"

namespace heddle::warden {
namespace {

constexpr double kHour = 3600;
constexpr double kWeek = 7 * 24 * kHour;

std::size_t size_of(const std::string& folder) {
  std::size_t bytes = 0;
  std::error_code failure;
  for (std::filesystem::recursive_directory_iterator
           entry(folder, std::filesystem::directory_options::skip_permission_denied, failure),
       end;
       !failure && entry != end; entry.increment(failure)) {
    if (struct stat status{}; ::lstat(entry->path().c_str(), &status) == 0)
      bytes += static_cast<std::size_t>(status.st_blocks) * 512;
  }
  return bytes;
}

struct Kept {
  std::string folder;
  double time;
  std::size_t size;
};

/// Only what has the layout REPOSITORY/JOB/NUMBER, with a lock file beside it: the folder may have
/// other things in it.
std::vector<Kept> kept_in(const std::string& work_dir) {
  std::vector<Kept> found;
  for (const auto& repository : list_directory(work_dir)) {
    for (const auto& job : list_directory(cat(work_dir, '/', repository))) {
      const auto parent = cat(work_dir, '/', repository, '/', job);
      for (const auto& number : list_directory(parent)) {
        const auto folder = cat(parent, '/', number);
        if (!all_digits(number) || !is_file(folder + ".lock") || !is_directory(folder + "/_temp"))
          continue;
        const auto noted = parse_unsigned(read_attribute(folder + ".lock"));
        found.push_back({folder, std::max(time_written(folder + ".lock"), time_written(folder)),
                         noted.value_or(0)});
      }
    }
  }
  return found;
}

void prune(const std::string& work_dir, std::size_t size_limit) {
  auto kept = kept_in(work_dir);
  std::ranges::sort(kept, std::greater(), &Kept::time);
  std::size_t total = 0;
  for (const auto& each : kept) {
    // One that its worker did not live to measure is measured here.
    const Fd lock(::open((each.folder + ".lock").c_str(), O_RDWR | O_CLOEXEC));
    const bool is_first = total == 0;
    total += std::max<std::size_t>(each.size, 1);
    const bool doomed = wall_time() - each.time > kWeek || (total > size_limit && !is_first);
    if (!lock || (!doomed && each.size > 0) || ::flock(lock.get(), LOCK_EX | LOCK_NB) != 0)
      continue;
    if (doomed) {
      remove_tree(each.folder);
      remove_tree(each.folder + ".drafts");
    } else {
      note_size(each.folder, lock);
    }
  }
}

}  // namespace

void note_size(const std::string& workspace, const Fd& lock) noexcept {
  try {
    if (::ftruncate(lock.get(), 0) == 0)
      static_cast<void>(write_all(lock.get(), cat(size_of(workspace) + 1)));
  } catch (const std::exception&) {
    return;  // it is then measured at the next pruning
  }
}

void prune_workspaces(const std::string& work_dir, std::size_t size_limit,
                      bool just_been_kept) noexcept {
  try {
    const auto stamp = work_dir + "/.pruned";
    if (!just_been_kept && wall_time() - time_written(stamp) < kHour) return;
    write_file(stamp, "\n");
    prune(work_dir, size_limit);
  } catch (const std::exception&) {
    return;  // the next job tries again
  }
}

}  // namespace heddle::warden
