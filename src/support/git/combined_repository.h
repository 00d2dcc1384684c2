#pragma once

#include <map>
#include <string>

#include "support/os/process.h"
#include "support/os/scratch_folder.h"

namespace heddle::git {

/// A temporary bare repository with no objects of its own, which shows those of several others as
/// one. Its history ends wherever none of them has a commit's parents. Methods throw `Error`.
class CombinedRepository {
 public:
  struct History {
    Strings commits;
    /// The parents that belong to this history and are not present.
    Strings missing;
    /// How many generations are wanted from the missing parents on; 0 for all.
    int missing_depth = 0;
  };

  /// Creates the repository in `parent`. `shallow_files` list commits whose parents may be missing.
  CombinedRepository(const std::string& parent, const Strings& object_folders,
                     Strings shallow_files, std::string_view sample_object);

  [[nodiscard]] const std::string& folder() const { return folder_.path(); }

  /// `refs` maps full names to objects.
  void set_refs(const StringMap& refs) const;
  /// Returns the `objects` that are not present.
  [[nodiscard]] Strings absent(const Strings& objects) const;
  /// Returns `depth` generations (0 for all) from `tips`, which must be present.
  [[nodiscard]] History history(const Strings& tips, int depth);
  /// Returns the parents that are missing between the commits and where their histories join.
  [[nodiscard]] Strings missing_between(const std::string& one, const std::string& other);
  /// Returns the missing trees of these commits, and with `with_files` also the missing files.
  [[nodiscard]] Strings missing_content(const Strings& commits, bool with_files) const;

  /// Runs git in this repository, with a line of input for each of `lines`.
  [[nodiscard]] std::string git(Strings arguments, const Strings& lines = {}) const;

 private:
  /// Writes the history's current ends to git's shallow file. Returns the commits of `tips`.
  Strings mark_ends(const Strings& tips);
  /// Returns the parents of the `revisions` that are commits, or tags of commits.
  [[nodiscard]] std::map<std::string, Strings> read_parents(const Strings& revisions) const;

  ScratchFolder folder_;
  Strings shallow_files_;
  /// All tips so far. A commit that heddle has made may lack a parent although no file lists it.
  Strings tips_;
  /// The commits at which the history ends, with their missing parents.
  std::map<std::string, Strings> ends_;
};

}  // namespace heddle::git
