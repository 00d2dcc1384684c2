#include "support/git/mirror.h"

#include <fcntl.h>
#include <sys/file.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>

#include "support/base/digest.h"
#include "support/base/error.h"
#include "support/base/units.h"
#include "support/git/git_stores.h"
#include "support/os/files.h"

namespace heddle::git {
namespace {

/// This file holds the most bytes that one use has added: about what a new mirror would need.
constexpr const char* kLargestAddition = "/heddle-largest-addition";
constexpr std::size_t kSpareMirrorBytes = 256 * kMebibyte;

std::size_t largest_addition(const std::string& folder) {
  return parse_unsigned(read_attribute(folder + kLargestAddition)).value_or(0);
}

/// git leaves a ".lock" file when it is killed, and then refuses to change what it has locked.
void remove_lock_files(const std::string& folder) {
  for (const auto& name : list_directory(folder)) {
    if (name.ends_with(".lock")) {
      remove_tree(cat(folder, '/', name));
    } else {
      remove_lock_files(cat(folder, '/', name));
    }
  }
}

Wanted as_mirror_names_it(const Wanted& wanted, std::string& object) {
  Wanted own{{}, wanted.depth};
  for (const auto& refspec : wanted.refspecs) {
    const auto name = source_of_refspec(refspec);
    if (is_commit_id(name)) {
      // 256 refs take turns, so the latest commits are kept and no list of them grows.
      object = name;
      own.refspecs.push_back(cat('+', name, ":refs/heddle/", name.substr(0, 2)));
    } else if (among(name, "refs/heads/* refs/tags/* refs/remotes/origin/*")) {
      own.refspecs.push_back(cat('+', name, ':', name));
    } else if (name == "^refs/remotes/origin/HEAD") {
      own.refspecs.push_back(name);
    } else {
      throw Error(cat("no checkout fetches ", quote(refspec)));
    }
  }
  return own;
}

}  // namespace

Mirror::Mirror(const std::string& mirrors, std::string_view identity, Runner run,
               const std::function<void()>& pause)
    : folder_(cat(mirrors, '/', folder_name_for(file_name(identity), identity))),
      run_(std::move(run)) {
  make_directories(mirrors, kPrivateFolder);
  lock_ = open_file(folder_ + ".lock", O_RDWR | O_CREAT);
  while (::flock(lock_.get(), LOCK_EX | LOCK_NB) != 0) {
    if (errno != EWOULDBLOCK) throw_errno("cannot lock " + folder_);
    pause();
  }
  // Each snapshot that passes leaves its files here, so a mirror in daily use would grow for ever.
  size_at_start_ = size_of_store(folder_);
  if (size_at_start_ > 0 && largest_addition(folder_) == 0)
    write_file(folder_ + kLargestAddition, cat(size_at_start_));  // all of it may be needed
  if (size_at_start_ > (2 * largest_addition(folder_)) + kSpareMirrorBytes &&
      remove_unless_held(folder_))
    size_at_start_ = 0;
  hold_ = hold_store(folder_);
  remove_lock_files(folder_);
  prune_git_stores(parent_path(mirrors));
}

void Mirror::update(const Wanted& wanted, const Fetch& fetch) {
  std::string object;
  const auto own = as_mirror_names_it(wanted, object);
  try {
    if (exists(folder_ + "/HEAD")) {
      fill(folder_, own, object, fetch);
      return;
    }
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): a fresh one tells whose fault it was
  }
  const auto fresh = folder_ + ".new";
  remove_tree(fresh);
  Fd fresh_hold = hold_store(fresh);
  try {
    initialize_repository(run_, fresh, object, {"--bare"});
    fill(fresh, own, object, fetch);
  } catch (const Error&) {
    remove_tree(fresh);
    throw;
  }
  remove_tree(folder_);
  if (std::rename(fresh.c_str(), folder_.c_str()) != 0) throw_errno("cannot keep " + folder_);
  hold_ = std::move(fresh_hold);
  size_at_start_ = 0;
}

void Mirror::initialize(std::string_view object) const {
  if (!exists(folder_ + "/HEAD")) initialize_repository(run_, folder_, object, {"--bare"});
}

bool Mirror::is_damaged() const {
  return !list_directory(folder_).empty() && !git().ask({"fsck", "--no-dangling", "--no-progress"});
}

bool Mirror::discard_if_damaged() {
  if (!is_damaged()) return false;
  remove_contents(folder_);
  size_at_start_ = 0;
  return true;
}

void Mirror::unlock() noexcept {
  if (!lock_) return;
  try {
    if (const auto size = size_of_store(folder_); size > size_at_start_ + largest_addition(folder_))
      write_file(folder_ + kLargestAddition, cat(size - size_at_start_));
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): it is only renewed sooner
  }
  lock_.close();
}

void Mirror::fill(const std::string& folder, Wanted wanted, const std::string& object,
                  const Fetch& fetch) const {
  const bool is_new = folder != folder_;
  if (!is_new && wanted.depth == 1 && wanted.refspecs.size() == 1 &&
      git().ask({"cat-file", "-e", object + "^{tree}"}))
    return;
  // A depth would cut off the history that the mirror has.
  if (!is_new && !exists(folder + "/shallow")) wanted.depth = 0;
  fetch(folder, wanted);
  if (!is_new)
    static_cast<void>(git().attempt({"-c", "gc.autoDetach=false", "gc", "--auto", "--quiet"}));
}

}  // namespace heddle::git
