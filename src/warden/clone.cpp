#include "warden/clone.h"

#include "base/error.h"

namespace heddle::warden {

std::string Clone::git(Strings arguments) const {
  return downloads::git(run_, std::move(arguments), folder_, variables_);
}

std::string Clone::ask_git(Strings arguments) const {
  auto result = downloads::try_git(run_, std::move(arguments), folder_, variables_);
  return result.exit_code == 0 ? std::move(result.out) : std::string();
}

void Clone::initialize(const std::string& url, const std::string& object) const {
  downloads::initialize_repository(run_, folder_, object, {});
  git({"remote", "add", "--", "origin", url});
  // Moving the files into the workspace changes their ctime, and nothing else.
  const auto settings = folder_ + "/.git/config";
  write_file(settings, read_file(settings, kMebibyte) + "[core]\n\ttrustctime = false\n");
}

void Clone::fill_in_large_files() const {
  if (ask_git({"lfs", "version"}).empty())
    throw Error("\"lfs\" needs Git LFS; install the package git-lfs");
  git({"lfs", "install", "--local"});
  Strings ids;
  for (const auto& line : words(git({"lfs", "ls-files", "--long"}), "\n")) {
    if (downloads::is_commit_id(line.substr(0, 64))) ids.push_back(line.substr(0, 64));
  }
  if (source_) source_->copy_large_files(ids, folder_ + "/.git/lfs");
  git({"lfs", "pull"});
}

}  // namespace heddle::warden
