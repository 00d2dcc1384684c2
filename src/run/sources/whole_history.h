#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "run/sources/repository.h"
#include "support/git/git.h"

// The user's repository as if it were a whole clone. What a shallow, partial or single-branch clone
// lacks is fetched from its remote into heddle's cache. Functions throw `Error` if that fails.
namespace heddle::sources {

/// Where git finds all that has been asked for.
struct WholeHistory {
  git::Git git;
  std::string objects;
  /// Need not exist.
  std::string shallow_file;
};

/// What is needed of two commits.
enum class Need : std::uint8_t {
  /// Their own trees.
  trees,
  /// The same, and the files that the first commit has in `.github`.
  github_files,
  /// Their histories back to where they join, and the trees of all three.
  trees_since_fork,
  /// The same with the files, unless the second commit contains the first.
  files_to_merge,
};

/// `one` and `other` are full ids. `extra_objects` has those of a snapshot, and may be empty.
void with_history(const Repository& repository, const std::string& extra_objects,
                  const std::string& one, const std::string& other, Need need,
                  const std::function<void(const WholeHistory&)>& work);

/// The commit of a branch or another revision, as `Repository::find_base` gives it, or else as the
/// remote of an incomplete clone has it. Empty if there is none.
[[nodiscard]] std::string obtain_base(const Repository& repository, const std::string& branch);

/// The default branch of an incomplete clone's remote. Empty if the remote does not say.
[[nodiscard]] std::string ask_for_default_branch(const Repository& repository);

}  // namespace heddle::sources
