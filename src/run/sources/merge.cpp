#include "run/sources/merge.h"

#include <algorithm>

#include "support/base/error.h"
#include "support/base/units.h"
#include "support/git/git.h"
#include "support/git/git_variables.h"
#include "support/os/files.h"
#include "support/os/scratch_folder.h"

namespace heddle::sources {
namespace {

struct MergedTree {
  /// The tree's id; empty if there are conflicts.
  std::string id;
  Strings conflicts;
};

/// `records` are index entries: "MODE OBJECT STAGE\tPATH".
MergedTree conflicts_in(const Strings& records) {
  MergedTree tree;
  for (const auto& record : records) {
    if (const auto tab = record.find('\t'); tab != kNotFound)
      tree.conflicts.push_back(record.substr(tab + 1));
  }
  tree.conflicts.erase(std::unique(tree.conflicts.begin(), tree.conflicts.end()),
                       tree.conflicts.end());
  return tree;
}

/// git before 2.38 merges only in a working tree, so this uses a sparse one without files.
MergedTree merge_in_working_tree(const git::Git& plain, const std::string& folder,
                                 const MergeInput& input) {
  make_directories(folder + "/.git/info");
  write_file(folder + "/.git/info/sparse-checkout", "!/*\n");
  const auto git = plain.with_settings({{"core.sparseCheckout", "true"}});
  git.run({"checkout", "--quiet", "--detach", input.base});
  const auto merged =
      capture(git.command({"merge", "--quiet", "--no-ff", "--no-commit", input.head}));
  if (merged.exit_code == 0) return {git.line({"write-tree", "--missing-ok"}), {}};
  auto tree = conflicts_in(git::split_records(git.run({"ls-files", "--unmerged", "-z"})));
  if (tree.conflicts.empty())
    throw Error(cat("git cannot merge: ", printable(first_line(trim(merged.err)))));
  return tree;
}

MergedTree merge_trees(const git::Git& git, const std::string& folder, const MergeInput& input) {
  // This case reads no file, so a partial clone need not have any.
  if (git.is_ancestor(input.base, input.head)) return {input.head + "^{tree}", {}};
  if (!git.ask({"merge-base", input.base, input.head}))
    throw Error("the branches have no commit in common");
  const auto merged = capture(
      git.command({"merge-tree", "--write-tree", "--no-messages", "-z", input.base, input.head}));
  if (merged.exit_code > 1 || merged.out.empty()) return merge_in_working_tree(git, folder, input);
  const auto records = git::split_records(merged.out);
  return merged.exit_code == 0 ? MergedTree{records.at(0), {}} : conflicts_in(records);
}

/// The merge has the time of its later parent, so that its id does not depend on the clock.
std::string time_of_merge(const git::Git& git, const MergeInput& input) {
  std::size_t latest = 0;
  for (const auto& time :
       git.lines({"log", "--no-walk", "--format=%ct", input.base, input.head, "--"}))
    latest = std::max<std::size_t>(latest, parse_unsigned(time).value_or(0));
  return cat('@', latest, " +0000");
}

}  // namespace

Merged merge_commits(const MergeInput& input) {
  const ScratchFolder scratch(parent_path(input.objects) + "/merge-");
  const auto& folder = scratch.path();
  git::Git::neutral(folder).run(
      {"init", "--quiet",
       "--template=", input.head.size() == 64 ? "--object-format=sha256" : "--object-format=sha1"});
  if (exists(input.shallow_file)) copy_tree(input.shallow_file, folder + "/.git/shallow");

  auto variables = with_alternate_objects(input.more_objects);
  variables["GIT_OBJECT_DIRECTORY"] = input.objects;
  const auto git = git::Git::neutral(folder, variables)
                       .with_settings({{"user.name", "heddle"},
                                       {"user.email", "heddle@localhost"},
                                       {"merge.directoryRenames", "false"}});
  auto tree = merge_trees(git, folder, input);
  if (tree.id.empty()) return {"", std::move(tree.conflicts)};
  const auto time = time_of_merge(git, input);
  return {git.with_variables({{"GIT_AUTHOR_DATE", time}, {"GIT_COMMITTER_DATE", time}})
              .line({"commit-tree", "-p", input.base, "-p", input.head, "-m",
                     cat("Merge ", input.head, " into ", input.base), tree.id}),
          {}};
}

}  // namespace heddle::sources
