#include "support/git/source.h"

#include "support/git/git.h"
#include "support/git/git_variables.h"
#include "support/os/files.h"

namespace heddle::git {

void FolderSource::fetch(const std::string& into, const Wanted& wanted) const {
  // Only the sending side may see the snapshot's objects, or git would not copy them.
  std::string upload_pack;
  for (const auto& [name, value] : with_alternate_objects(extra_objects_))
    upload_pack = cat(name, '=', shell_quote(value), ' ');
  upload_pack +=
      cat("git ", upload_pack_options(), " -c pack.compression=1 -c pack.window=0 upload-pack");
  fetch_objects(run_, into, {"--upload-pack=" + upload_pack, "--", folder_}, wanted);
}

std::string FolderSource::find(const std::string& revision) const {
  const auto object =
      Git::for_transfer(run_, folder_, without_lazy_fetch())
          .with_variables(with_alternate_objects(extra_objects_))
          .ask({"rev-parse", "--quiet", "--verify", "--end-of-options", revision + "^{object}"});
  return std::string(trim(object.value_or("")));
}

Strings FolderSource::large_file_stores() const {
  const auto common = Git::for_transfer(run_, folder_).run({"rev-parse", "--git-common-dir"});
  Strings stores = {resolve_path(folder_, trim(common)) + "/lfs"};
  if (!extra_objects_.empty()) stores.push_back(parent_path(extra_objects_) + "/lfs");
  return stores;
}

void FolderSource::copy_large_files(const Strings& ids, const std::string& store) const {
  for (const auto& own : large_file_stores()) {
    for (const auto& id : ids) {
      const auto copy = large_file_path(store, id);
      if (!is_file(large_file_path(own, id)) || exists(copy)) continue;
      make_directories(parent_path(copy));
      copy_tree(large_file_path(own, id), copy);
    }
  }
}

void ServerSource::fetch(const std::string& into, const Wanted& wanted) const {
  fetch_objects(run_, into, {"--", remote_.url()}, wanted, remote_.variables());
}

std::string source_of_refspec(std::string_view refspec) {
  return split(without_prefix(refspec, "+"), ':')[0];
}

std::string upload_pack_options() {
  // The hook cannot be unset. It is given git's own command, which `env` runs unchanged.
  return "-c uploadpack.packObjectsHook=env -c uploadpack.hideRefs=!refs";
}

void fetch_objects(const Runner& run, const std::string& into, const Strings& from,
                   const Wanted& wanted, const StringMap& variables) {
  const bool is_bare = !exists(into + "/.git");
  auto arguments = words(
      "-c protocol.version=2 -c fetch.unpackLimit=1 -c fetch.pruneTags=false "
      "-c maintenance.auto=false -c gc.auto=0 -c http.lowSpeedLimit=1 -c http.lowSpeedTime=300");
  // A URL that a tree has named gets only the protocols that the user allows for such URLs.
  if (!variables.contains("GIT_PROTOCOL_FROM_USER"))
    arguments.insert(arguments.end(),
                     {"-c", "protocol.file.allow=always", "-c", "protocol.fd.allow=always"});
  arguments.insert(arguments.end(), {is_bare ? "--git-dir=." : "--git-dir=.git", "fetch", "--quiet",
                                     "--no-tags", "--no-recurse-submodules", "--update-shallow",
                                     is_bare ? "--prune" : "--no-prune"});
  if (wanted.depth > 0) {
    arguments.push_back(cat("--depth=", wanted.depth));
  } else if (wanted.depth == 0 && exists(into + (is_bare ? "/shallow" : "/.git/shallow"))) {
    arguments.emplace_back("--unshallow");
  }
  arguments.insert(arguments.end(), from.begin(), from.end());
  arguments.insert(arguments.end(), wanted.refspecs.begin(), wanted.refspecs.end());
  Git::for_transfer(run, into, variables).run(std::move(arguments));
}

void initialize_repository(const Runner& run, const std::string& folder, std::string_view object,
                           const Strings& options) {
  make_directories(folder);
  // Only SHA-256 names are 64 digits long.
  Strings arguments = {
      "-c",          "init.defaultBranch=master",
      "init",        "--quiet",
      "--template=", object.size() == 64 ? "--object-format=sha256" : "--object-format=sha1"};
  arguments.insert(arguments.end(), options.begin(), options.end());
  Git::of_heddle(run, folder).run(std::move(arguments));
}

std::string large_file_path(const std::string& store, const std::string& id) {
  return cat(store, "/objects/", id.substr(0, 2), '/', id.substr(2, 2), '/', id);
}

}  // namespace heddle::git
