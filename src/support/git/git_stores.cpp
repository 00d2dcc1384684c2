#include "support/git/git_stores.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>

#include "support/base/clock.h"
#include "support/base/digest.h"
#include "support/base/error.h"
#include "support/os/files.h"

namespace heddle::git {
namespace {

/// A folder with this prefix goes as soon as nobody holds it. No repository's key has a dot.
constexpr std::string_view kTransient = "transient.";

Fd open_folder(const std::string& folder) {
  return Fd(::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
}

bool is_still_at(const Fd& opened, const std::string& path) {
  struct stat held{};
  struct stat named{};
  return ::fstat(opened.get(), &held) == 0 && ::stat(path.c_str(), &named) == 0 &&
         held.st_ino == named.st_ino;
}

}  // namespace

Fd hold_store(const std::string& folder) {
  while (true) {
    if (is_file(folder)) remove_tree(folder);
    make_directories(folder, kPrivateFolder);
    Fd hold = open_folder(folder);
    if (!hold || ::flock(hold.get(), LOCK_SH) != 0) {
      if (errno == ENOENT || errno == EINTR) continue;
      throw_errno("cannot lock " + folder);
    }
    if (!is_still_at(hold, folder)) continue;  // it was being removed
    ::futimens(hold.get(), nullptr);
    return hold;
  }
}

bool remove_unless_held(const std::string& folder, bool only_ask) noexcept {
  try {
    const Fd lock = open_folder(folder);
    if (!lock || ::flock(lock.get(), LOCK_EX | LOCK_NB) != 0 || !is_still_at(lock, folder))
      return false;
    if (only_ask) return true;
    // The folder is renamed first, so that an interrupted removal leaves no partial store.
    const auto leaving = cat(parent_path(folder), '/', kTransient, random_token());
    return remove_tree(std::rename(folder.c_str(), leaving.c_str()) == 0 ? leaving : folder);
  } catch (const std::exception&) {
    return false;
  }
}

std::size_t size_of_store(const std::string& folder) {
  std::size_t bytes = 0;
  for (const auto& name : list_directory(folder)) {
    const auto path = cat(folder, '/', name);
    if (struct stat status{}; ::lstat(path.c_str(), &status) == 0)
      bytes +=
          S_ISDIR(status.st_mode) ? size_of_store(path) : static_cast<std::size_t>(status.st_size);
  }
  return bytes;
}

RunFolder::RunFolder(const std::string& cache)
    : path_(cat(cache, "/snapshots/", kTransient, random_token())), hold_(hold_store(path_)) {}

RunFolder::~RunFolder() {
  hold_.close();
  remove_unless_held(path_);
}

std::vector<Removable> removable_git_stores(const std::string& cache) {
  std::vector<Removable> stores;
  for (const char* kind : {"/snapshots", "/mirrors", "/untrusted/mirrors"}) {
    for (const auto& name : list_directory(cache + kind)) {
      const auto folder = cat(cache, kind, '/', name);
      if (!is_directory(folder) || is_symlink(folder)) continue;
      stores.push_back({folder, name.starts_with(kTransient) ? 0 : time_written(folder),
                        [folder](bool only_ask) { return remove_unless_held(folder, only_ask); }});
    }
  }
  return stores;
}

PrunedStores prune_git_stores(const std::string& cache, double older_than, bool only_count) {
  PrunedStores pruned;
  for (const auto& store : removable_git_stores(cache)) {
    const auto age = std::max(wall_time() - store.last_used, 0.0);
    if (age < std::min(older_than, kStoreLifetimeSeconds) || !store.remove(true)) continue;
    const auto size = size_of_store(store.folder);
    if (store.remove(only_count)) pruned = {pruned.count + 1, pruned.bytes + size};
  }
  return pruned;
}

}  // namespace heddle::git
