#include "run/sources/repository_identity.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <cmath>

#include "run/sources/repository.h"
#include "support/git/git.h"
#include "support/os/files.h"

namespace heddle::sources {
namespace {

std::optional<struct statx> status_with_birth(const std::string& path) {
  struct statx status{};
  const bool is_known = ::statx(AT_FDCWD, path.c_str(), 0, STATX_INO | STATX_BTIME, &status) == 0 &&
                        (status.stx_mask & STATX_BTIME) != 0 && status.stx_btime.tv_sec != 0;
  return is_known ? std::optional(status) : std::nullopt;
}

/// Returns the path that one of git's small files holds, resolved relative to that file's folder.
std::string path_in_file(const std::string& file, std::string_view prefix = "") {
  const auto text = read_attribute(file);
  if (text.empty()) return {};
  const auto path = std::string(without_prefix(text, prefix));
  return real_path(path.starts_with('/') ? path : cat(parent_path(file), '/', path));
}

/// A partial clone would otherwise fetch each commit that it is asked about and lacks.
git::Git offline_git(const Location& location) {
  return git::Git(location.root, {{"GIT_NO_LAZY_FETCH", "1"}, {"GIT_NO_REPLACE_OBJECTS", "1"}});
}

/// Returns the URL of "origin", or else of the first remote.
std::string url_of_origin(const Location& location) {
  const auto listing =
      offline_git(location).ask({"config", "--null", "--get-regexp", R"(^remote\..*\.url$)"});
  std::string remote = "origin";
  return remote_url(listing.value_or(""), remote);
}

}  // namespace

std::string stamp_of(const std::string& path) {
  const auto status = status_with_birth(path);
  return status
             ? cat(status->stx_ino, '-', status->stx_btime.tv_sec, '-', status->stx_btime.tv_nsec)
             : "";
}

double time_created(const std::string& path) {
  const auto status = status_with_birth(path);
  return status ? static_cast<double>(status->stx_btime.tv_sec) + (status->stx_btime.tv_nsec / 1e9)
                : 0;
}

Location Location::of(const std::string& root) {
  Location location{root, root + "/.git", exists(root + "/.git")};
  auto& folder = location.git_folder;
  if (is_file(folder)) {
    folder = path_in_file(folder, "gitdir: ");
  } else if (location.is_git) {
    folder = real_path(folder);
  }
  if (auto common = location.is_git ? path_in_file(folder + "/commondir") : ""; !common.empty()) {
    folder = std::move(common);
    location.is_linked = true;
  }
  const auto stamped = location.is_git ? folder + "/objects" : root;
  location.stamp = stamp_of(stamped);
  location.created = time_created(stamped);
  location.settings_stamp = cat(std::llround(time_written(folder + "/config") * 1e6));
  return location;
}

std::string Location::main_root() const {
  return is_linked && file_name(git_folder) == ".git" ? parent_path(git_folder) : root;
}

Strings Location::worktrees() const {
  Strings roots = {main_root()};
  if (roots[0] != root) roots.push_back(root);
  for (const auto& name : list_directory(git_folder + "/worktrees")) {
    const auto link = path_in_file(cat(git_folder, "/worktrees/", name, "/gitdir"));
    if (link.empty()) continue;
    // A worktree that was deleted without `git worktree remove` has left its runs all the same.
    auto other = parent_path(link);
    if (!has(roots, other) && (!exists(other) || of(other).git_folder == git_folder))
      roots.push_back(std::move(other));
  }
  return roots;
}

Origin Origin::of(const Location& location) {
  if (!location.is_git) return {};
  const auto url = url_of_origin(location);
  const auto path = without_prefix(url, "file://");
  plan::RepositoryFacts facts;
  facts.name.clear();
  if (!path.starts_with('/')) read_remote_url(url, facts);
  const bool is_path = facts.name.empty() && !url.empty() && !contains(path, ":");
  return {is_path ? resolve_path(location.main_root(), path) : ascii_lower(facts.name),
          exists(location.git_folder + "/shallow")};
}

bool Origin::contradicts(const std::string& other) const {
  return !remote.empty() && !other.empty() && remote != other &&
         remote.starts_with('/') == other.starts_with('/');
}

std::string first_commit(const Location& location) {
  if (!location.is_git) return {};
  const auto found =
      offline_git(location).ask({"rev-list", "--first-parent", "--max-parents=0", "HEAD", "--"});
  return std::string(first_line(found.value_or("")));
}

std::set<std::string> present_commits(const Location& location, const Strings& commits) {
  std::string input;
  for (const auto& commit : std::set(commits.begin(), commits.end())) {
    if (!commit.empty() && std::ranges::all_of(commit, is_alphanumeric)) input += commit + '\n';
  }
  if (!location.is_git || input.empty()) return {};
  // With --missing, a git that is too old for the variable fetches nothing either.
  const auto found = words(
      offline_git(location).run(
          {"rev-list", "--no-walk", "--ignore-missing", "--missing=allow-any", "--stdin"}, input),
      "\n");
  return {found.begin(), found.end()};
}

bool is_on_a_branch(const Location& location, const std::string& commit) {
  if (present_commits(location, {commit}).empty()) return false;
  const auto git = offline_git(location);
  return !git.run({"for-each-ref", "--count=1", "--contains", commit, "refs/heads", "refs/remotes"})
              .empty();
}

}  // namespace heddle::sources
