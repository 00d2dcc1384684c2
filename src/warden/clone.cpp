#include "warden/clone.h"

#include "base/error.h"
#include "base/files.h"
#include "base/git_variables.h"
#include "downloads/remote.h"

namespace heddle::warden {

Clone Clone::child(const std::string& path) const {
  return {order_, resolve_path(folder_, path), is_local() ? resolve_path(source_, path) : source_,
          variables_};
}

std::string Clone::git(Strings arguments) const {
  return downloads::git(order_.run, std::move(arguments), folder_, variables_);
}

std::string Clone::ask_git(Strings arguments) const {
  auto result = downloads::try_git(order_.run, std::move(arguments), folder_, variables_);
  return result.exit_code == 0 ? std::move(result.out) : std::string();
}

void Clone::initialize(const std::string& url, const std::string& object) const {
  make_directories(folder_);
  // Only SHA-256 names are 64 digits long.
  git({"-c", "init.defaultBranch=master", "init", "--quiet",
       object.size() == 64 ? "--object-format=sha256" : "--object-format=sha1"});
  git({"remote", "add", "--", "origin", url});
  // Moving the files into the workspace changes their ctime, and nothing else.
  const auto settings = folder_ + "/.git/config";
  write_file(settings, read_file(settings, kMebibyte) + "[core]\n\ttrustctime = false\n");
}

void Clone::fetch(const Strings& refspecs, int depth) const {
  // Only the sending side may see the snapshot's objects, or git would not copy them.
  std::string upload_pack;
  for (const auto& [name, value] : with_alternate_objects(order_.spec.sources.extra_objects))
    upload_pack = cat(name, '=', shell_quote(value), ' ');
  upload_pack += "git -c pack.compression=1 -c pack.window=0 upload-pack";
  Strings arguments = {"-c",
                       "protocol.version=2",
                       "-c",
                       "protocol.file.allow=always",
                       "-c",
                       "fetch.unpackLimit=1",
                       "-c",
                       "maintenance.auto=false",
                       "-c",
                       "gc.auto=0",
                       "fetch",
                       "--quiet",
                       "--no-tags",
                       "--no-recurse-submodules",
                       "--update-shallow"};
  if (is_local()) arguments.push_back("--upload-pack=" + upload_pack);
  if (depth > 0) {
    arguments.push_back(cat("--depth=", depth));
  } else if (exists(folder_ + "/.git/shallow")) {
    arguments.emplace_back("--unshallow");
  }
  arguments.insert(arguments.end(), {"--", source_});
  arguments.insert(arguments.end(), refspecs.begin(), refspecs.end());
  git(std::move(arguments));
}

std::string Clone::find_in_source(const std::string& revision) const {
  const auto result = downloads::try_git(
      order_.run, {"rev-parse", "--quiet", "--verify", "--end-of-options", revision + "^{object}"},
      source_, with_alternate_objects(order_.spec.sources.extra_objects));
  return result.exit_code == 0 ? std::string(trim(result.out)) : std::string();
}

void Clone::fill_in_large_files() const {
  if (ask_git({"lfs", "version"}).empty())
    throw Error("\"lfs\" needs Git LFS; install the package git-lfs");
  git({"lfs", "install", "--local"});
  Strings stores;
  if (is_local()) {
    const auto common = downloads::git(order_.run, {"rev-parse", "--git-common-dir"}, source_);
    stores = {resolve_path(source_, trim(common)), parent_path(order_.spec.sources.extra_objects)};
  }
  for (const auto& line : words(git({"lfs", "ls-files", "--long"}), "\n")) {
    if (!downloads::is_commit_id(line.substr(0, 64))) continue;
    const auto path =
        cat("/lfs/objects/", line.substr(0, 2), '/', line.substr(2, 2), '/', line.substr(0, 64));
    const auto own = cat(folder_, "/.git", path);
    for (const auto& store : stores) {
      if (!is_file(store + path) || exists(own)) continue;
      make_directories(parent_path(own));
      copy_tree(store + path, own);
    }
  }
  git({"lfs", "pull"});
}

}  // namespace heddle::warden
