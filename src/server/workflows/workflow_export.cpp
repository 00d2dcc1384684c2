#include "server/workflows/workflow_export.h"

#include <algorithm>

#include "support/base/error.h"
#include "support/base/units.h"
#include "support/os/files.h"

namespace heddle::server {
namespace {

/// The size limit for all workflows together.
constexpr std::size_t kMostExported = 32 * kMebibyte;

/// What a path of a commit leads to.
struct PathTarget {
  /// "blob" or "tree"; "symlink" for a link that leaves the commit; "dangling", "loop" or "notdir"
  /// for a broken link; or "missing".
  std::string kind;
  std::size_t size = 0;
  std::string content;
};

std::vector<PathTarget> follow_paths(const git::Git& git, const std::string& commit,
                                     const Strings& paths, bool with_content) {
  std::string questions;
  for (const auto& path : paths) questions += cat(commit, ':', path, '\n');
  const auto output =
      git.run({"cat-file", "--follow-symlinks",
               cat(with_content ? "--batch" : "--batch-check", "=%(objecttype) %(objectsize)")},
              questions);
  std::string_view rest = output;
  std::vector<PathTarget> targets;
  for (const auto& path : paths) {
    const auto header = first_line(rest);
    if (header.empty()) throw Error("git cannot read " + quote(path));
    rest.remove_prefix(std::min(header.size() + 1, rest.size()));
    const auto fields = words(header);
    const auto size = parse_unsigned(fields.back());
    auto& target = targets.emplace_back(PathTarget{size ? fields[0] : "missing", size.value_or(0)});
    if (!size || (!with_content && among(target.kind, "blob tree commit"))) continue;
    if (*size >= rest.size()) throw Error("git cannot read " + quote(path));
    target.content = rest.substr(0, *size);
    rest.remove_prefix(*size + 1);
  }
  return targets;
}

/// A tree has "MODE NAME", a zero byte and the raw id for each of its entries.
Strings names_in_tree(const PathTarget& tree, std::size_t id_bytes) {
  Strings names;
  for (std::string_view rest = tree.content; tree.kind == "tree" && !rest.empty();) {
    const auto entry = rest.substr(0, rest.find('\0'));
    names.emplace_back(entry.substr(entry.find(' ') + 1));
    rest.remove_prefix(std::min(entry.size() + 1 + id_bytes, rest.size()));
  }
  return names;
}

std::string why_unreadable(const std::string& path, const PathTarget& target) {
  std::string_view cause = "this link leads to no file of the commit";
  if (target.kind == "symlink") cause = "this link leads out of the repository";
  if (target.kind == "tree") cause = "this is a folder";
  return cat(printable(path), ": error: ", cause,
             "; commit the file itself, or a link to a file of the repository");
}

Strings paths_to_export(const git::Git& git, const std::string& commit) {
  const Strings folders = {".github", ".github/workflows"};
  const auto trees = follow_paths(git, commit, folders, true);
  Strings paths;
  for (std::size_t at = 0; at < folders.size(); ++at) {
    if (trees[at].kind == "symlink") throw InvalidInput(why_unreadable(folders[at], trees[at]));
    for (const auto& name : names_in_tree(trees[at], commit.size() / 2)) {
      auto path = cat(folders[at], '/', name);
      if (at == 0 ? !is_settings_file(path) : !name.ends_with(".yml") && !name.ends_with(".yaml"))
        continue;
      if (name.find_first_of("/\n") != kNotFound)
        throw InvalidInput(
            cat("the name of the workflow ", quote(name), " has a line end or a slash"));
      paths.push_back(std::move(path));
    }
  }
  return paths;
}

}  // namespace

StringMap export_workflows(const git::Git& git, const std::string& commit,
                           const std::string& folder) {
  remove_tree(folder);
  make_directories(folder + "/.github/workflows", kPrivateFolder);
  const auto paths = paths_to_export(git, commit);
  const auto targets = follow_paths(git, commit, paths, false);
  StringMap unreadable;
  Strings files;
  std::size_t total = 0;
  for (std::size_t at = 0; at < paths.size(); ++at) {
    if (targets[at].kind == "blob") {
      files.push_back(paths[at]);
      total += targets[at].size;
    } else if (targets[at].kind != "tree" || is_settings_file(paths[at])) {
      unreadable[paths[at]] = why_unreadable(paths[at], targets[at]);
    }
  }
  if (total > kMostExported)
    throw InvalidInput(cat("the workflows have more than ", format_bytes(kMostExported)));
  const auto blobs = follow_paths(git, commit, files, true);
  for (std::size_t at = 0; at < files.size(); ++at) {
    if (blobs[at].kind != "blob") throw Error("git cannot read " + quote(files[at]));
    write_file(cat(folder, '/', files[at]), blobs[at].content);
  }
  return unreadable;
}

}  // namespace heddle::server
