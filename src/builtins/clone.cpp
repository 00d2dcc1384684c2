#include "builtins/clone.h"

#include "base/error.h"
#include "base/files.h"
#include "base/git_variables.h"

namespace heddle::builtins {

Captured Clone::run_git(Strings arguments, const std::string& directory,
                        StringMap environment) const {
  arguments.insert(arguments.begin(), "git");
  overlay(environment, {{"GIT_TERMINAL_PROMPT", "0"}, {"GIT_LFS_SKIP_SMUDGE", "1"}});
  return step_.run(arguments, directory, environment);
}

std::string Clone::git(Strings arguments) const {
  auto result = run_git(std::move(arguments), folder_, {});
  if (result.exit_code != 0) {
    const bool partial = contains(result.err, "promisor") || contains(result.err, "lazy fetch");
    throw Error(cat(partial ? "your repository is a partial clone that lacks these objects; run "
                              "git fetch --refetch --no-filter. "
                            : "",
                    "git failed: ", trim(result.err)));
  }
  return std::move(result.out);
}

std::string Clone::ask_git(Strings arguments) const {
  auto result = run_git(std::move(arguments), folder_, {});
  return result.exit_code == 0 ? std::move(result.out) : std::string();
}

void Clone::initialize(const std::string& url) const {
  if (exists(folder_ + "/.git")) return;
  make_directories(folder_);
  // Only SHA-256 names are 64 digits long.
  const auto* format =
      step_.sources.commit.size() == 64 ? "--object-format=sha256" : "--object-format=sha1";
  git({"-c", "init.defaultBranch=master", "init", "--quiet", format});
  git({"remote", "add", "--", "origin", url});
}

void Clone::fetch(const Strings& refspecs, int depth) const {
  // Only the sending side may see the snapshot's objects, or git would not copy them.
  std::string upload_pack;
  for (const auto& [name, value] : with_alternate_objects(step_.sources.extra_objects))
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
                       "--update-shallow",
                       "--upload-pack=" + upload_pack};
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
  const auto result =
      run_git({"rev-parse", "--quiet", "--verify", "--end-of-options", revision + "^{object}"},
              source_, with_alternate_objects(step_.sources.extra_objects));
  return result.exit_code == 0 ? std::string(trim(result.out)) : std::string();
}

}  // namespace heddle::builtins
