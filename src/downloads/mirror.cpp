#include "downloads/mirror.h"

#include <fcntl.h>
#include <sys/file.h>

#include <cerrno>
#include <cstdio>

#include "base/digest.h"
#include "base/error.h"
#include "base/files.h"

namespace heddle::downloads {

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
}

void Mirror::update(const Wanted& wanted, const Fetch& fetch) const {
  Wanted own{{}, wanted.depth};
  std::string object;
  for (const auto& refspec : wanted.refspecs) {
    const auto name = split(without_prefix(refspec, "+"), ':')[0];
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
  try {
    if (exists(folder_)) {
      fill(folder_, own, object, fetch);
      return;
    }
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): a fresh one tells whose fault it was
  }
  const auto fresh = folder_ + ".new";
  remove_tree(fresh);
  initialize_repository(run_, fresh, object, {"--bare", "--template="});
  fill(fresh, own, object, fetch);
  remove_tree(folder_);
  if (std::rename(fresh.c_str(), folder_.c_str()) != 0) throw_errno("cannot keep " + folder_);
}

void Mirror::fill(const std::string& folder, Wanted wanted, const std::string& object,
                  const Fetch& fetch) const {
  const bool is_new = folder != folder_;
  if (!is_new && wanted.depth == 1 && wanted.refspecs.size() == 1 &&
      try_git(run_, {"cat-file", "-e", object + "^{tree}"}, folder).exit_code == 0)
    return;
  // A depth would cut off the history that it has.
  if (!is_new && !exists(folder + "/shallow")) wanted.depth = 0;
  fetch(folder, wanted);
  if (!is_new)
    static_cast<void>(
        try_git(run_, {"-c", "gc.autoDetach=false", "gc", "--auto", "--quiet"}, folder));
}

}  // namespace heddle::downloads
