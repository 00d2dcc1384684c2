#include "run/sources/earlier_snapshots.h"

#include <sys/stat.h>
#include <unistd.h>

#include "support/base/clock.h"
#include "support/base/error.h"
#include "support/git/git.h"
#include "support/git/git_stores.h"
#include "support/git/git_variables.h"
#include "support/os/files.h"

namespace heddle::sources {
namespace {

/// Removes the old objects, and those that a power cut has left empty.
void prune_objects(const std::string& objects) {
  for (const auto& prefix : list_directory(objects)) {
    for (const auto& name : list_directory(cat(objects, '/', prefix))) {
      const auto path = cat(objects, '/', prefix, '/', name);
      if (struct stat status{};
          ::lstat(path.c_str(), &status) == 0 &&
          (status.st_size == 0 || wall_time() - time_written(path) > git::kStoreLifetimeSeconds))
        remove_tree(path);
    }
  }
}

void keep_commits_and_trees(const protocol::Sources& sources, const std::string& own,
                            const std::string& kept) {
  const auto git = git::Git::read_only(sources.repository, {{"GIT_OBJECT_DIRECTORY", own}});
  for (const auto& line : git.lines({"cat-file", "--batch-all-objects", "--batch-check"})) {
    const auto fields = words(line);
    if (!among(fields.at(1), "commit tree")) continue;
    const auto name = cat('/', fields[0].substr(0, 2), '/', fields[0].substr(2));
    make_directories(parent_path(kept + name));
    remove_tree(kept + name);  // it may be damaged
    if (::link((own + name).c_str(), (kept + name).c_str()) != 0) return;
  }
}

}  // namespace

void link_to_earlier_snapshots(const Repository& repository, protocol::Sources& sources) {
  try {
    git::prune_git_stores(cache_directory());
    const auto store = cat(cache_directory(), "/snapshots/", repository.key());
    const auto kept = store + "/objects";
    const auto own = sources.extra_objects;
    if (own.empty()) {
      if (is_directory(kept)) sources.extra_objects = kept;
      return;
    }
    const Fd hold = git::hold_store(store);
    make_directories(kept);
    prune_objects(kept);
    keep_commits_and_trees(sources, own, kept);
    make_directories(own + "/info");
    write_file(own + "/info/alternates", quoted_for_git(kept) + '\n');
  } catch (const Error&) {
    return;
  }
}

}  // namespace heddle::sources
