#include "sources/snapshot.h"

#include "base/digest.h"
#include "base/files.h"
#include "base/git_variables.h"
#include "sources/git.h"

namespace heddle::sources {
namespace {

/// A git index of our own, removed when it has served.
class TemporaryIndex {
 public:
  explicit TemporaryIndex(const std::string& store)
      : path_(cat(store, "/index-", random_token())) {}
  TemporaryIndex(const TemporaryIndex&) = delete;
  TemporaryIndex& operator=(const TemporaryIndex&) = delete;
  ~TemporaryIndex() { remove_tree(path_); }

  [[nodiscard]] const std::string& path() const { return path_; }

 private:
  std::string path_;
};

class Snapshotter {
 public:
  Snapshotter(const Repository& repository, std::string store)
      : repository_(repository), store_(std::move(store)) {}

  [[nodiscard]] std::string of_repository(const std::string& root, const Status& status) const {
    if (status.changes.empty() && !status.head.empty()) return status.head;
    const auto objects = resolve_path(root, Git(root).line({"rev-parse", "--git-path", "objects"}));
    auto variables = with_alternate_objects(objects);
    variables["GIT_OBJECT_DIRECTORY"] = store_ + "/objects";
    return commit(root, status, std::move(variables));
  }

  [[nodiscard]] std::string of_plain_folder() const {
    if (const auto lock = lock_file(store_ + "/init.lock"); !exists(store_ + "/HEAD"))
      Git(store_).run({"init", "--quiet", "--bare", "--template="});
    const StringMap variables = {{"GIT_DIR", store_}, {"GIT_WORK_TREE", repository_.root}};
    const auto listing = Git(repository_.root, variables).run(Status::arguments());
    return commit(repository_.root,
                  Status::parse(listing, repository_.root, repository_.private_files), variables);
  }

 private:
  [[nodiscard]] std::string commit(const std::string& root, const Status& status,
                                   StringMap variables) const {
    const TemporaryIndex index(store_);
    const auto& facts = repository_.facts;
    variables["GIT_INDEX_FILE"] = index.path();
    for (const char* role : {"GIT_AUTHOR", "GIT_COMMITTER"}) {
      variables[cat(role, "_NAME")] = facts.author_name.empty() ? "heddle" : facts.author_name;
      variables[cat(role, "_EMAIL")] = facts.author_email;
      variables[cat(role, "_DATE")] =
          facts.timestamp.empty() ? "2000-01-01T00:00:00Z" : facts.timestamp;
    }
    const Git git(root, variables);
    // Each of these settings would otherwise write to, or run something in, the user's repository.
    const auto run = [&](Strings arguments, std::string_view input = {}) {
      arguments.insert(arguments.begin(),
                       {"-c", "core.splitIndex=false", "-c", "core.sparseCheckout=false", "-c",
                        "core.safecrlf=false", "-c", "core.hooksPath=/dev/null", "-c",
                        cat("lfs.storage=", store_, "/lfs")});
      return std::string(first_line(git.run(std::move(arguments), input)));
    };

    run({"read-tree", status.head.empty() ? "--empty" : status.head});
    std::string removed;
    std::string present;
    std::string submodules;
    for (const auto& change : status.changes) {
      const auto path = cat(root, '/', change.path);
      const auto inner = change.kind == Change::Kind::submodule && exists(path + "/.git")
                             ? of_submodule(path)
                             : "";
      if (!inner.empty()) {
        submodules += cat("160000 ", inner, '\t', change.path, '\0');
      } else {
        (change.kind == Change::Kind::removed ? removed : present) += cat(change.path, '\0');
      }
    }
    if (!removed.empty()) run({"update-index", "--force-remove", "-z", "--stdin"}, removed);
    if (!present.empty())
      run({"update-index", "--add", "--remove", "--replace", "-z", "--stdin"}, present);
    if (!submodules.empty())
      run({"update-index", "--add", "--replace", "-z", "--index-info"}, submodules);

    Strings arguments = {"commit-tree", "--no-gpg-sign", "-m", "Uncommitted changes",
                         run({"write-tree", "--missing-ok"})};
    if (status.head.empty()) return run(arguments);
    if (arguments.back() == run({"rev-parse", status.head + "^{tree}"})) return status.head;
    arguments.insert(arguments.end(), {"-p", status.head});
    return run(arguments);
  }

  [[nodiscard]] std::string of_submodule(const std::string& root) const {
    return of_repository(
        root, Status::parse(Git(root).run(Status::arguments()), root, repository_.private_files));
  }

  const Repository& repository_;
  std::string store_;
};

}  // namespace

protocol::Sources at_head(const Repository& repository) {
  return {repository.root, "", repository.status.head, {repository.facts.ref, "HEAD"}};
}

protocol::Sources take_snapshot(const Repository& repository, const std::string& store) {
  auto sources = at_head(repository);
  if (repository.is_clean()) {
    // A host that has an earlier snapshot is sent less if git can see that one.
    if (exists(store + "/objects")) sources.extra_objects = store + "/objects";
    return sources;
  }
  make_directories(store + "/objects", kPrivateFolder);
  const Snapshotter snapshotter(repository, store);
  if (repository.is_git) {
    sources.commit = snapshotter.of_repository(repository.root, repository.status);
    sources.extra_objects = store + "/objects";
  } else {
    sources.commit = snapshotter.of_plain_folder();
    sources.repository = store;
  }
  return sources;
}

}  // namespace heddle::sources
