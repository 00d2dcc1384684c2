#pragma once

#include <string>

#include "support/base/text.h"

namespace heddle::sources {

struct MergeInput {
  /// The folder of git objects that gets the new ones. The work is done in a folder beside it.
  std::string objects;
  /// The full ids of the two commits to merge.
  std::string base;
  std::string head;
  /// A further folder of objects, which is only read; and git's list of the commits at which a
  /// shallow history ends. Each may be empty.
  std::string more_objects;
  std::string shallow_file;
};

struct Merged {
  /// The merge commit; empty if there are conflicts.
  std::string commit;
  /// The paths that conflict.
  Strings conflicts;
};

/// Makes the commit that GitHub tests for a pull request: `head` merged into `base`, with `base` as
/// its first parent and `head` as its second. The same commits always give the same merge, whatever
/// the user's settings and the tree's attributes say. No ref is made for it. Throws `Error`, also
/// if the commits share no history.
[[nodiscard]] Merged merge_commits(const MergeInput& input);

}  // namespace heddle::sources
