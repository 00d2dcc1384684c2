#pragma once

#include <functional>
#include <optional>
#include <string>

#include "support/git/clone_facts.h"
#include "support/git/combined_repository.h"
#include "support/git/download_spec.h"
#include "support/git/mirror.h"

namespace heddle::git {

/// A shallow, partial or single-branch clone, together with what it lacks. That is fetched from the
/// clone's remote into a mirror, so the clone itself never changes. Methods throw `Error`.
class CompletedClone {
 public:
  struct Inputs {
    CloneFacts clone;
    /// The objects of a snapshot; may be empty.
    std::string extra_objects;
    DownloadSpec downloads;
    Runner run;
    /// This is called while another process adds to the mirror, and may throw.
    std::function<void()> pause;
  };

  /// Calls `work`, and once more if that has failed over a damaged mirror.
  static void use(const Inputs& inputs, const std::function<void(CompletedClone&)>& work);

  /// Returns a bare repository that has every object requested so far.
  [[nodiscard]] const CombinedRepository& repository() const { return combined_; }

  /// Gets all that a fetch of `wanted` will need. Nothing more may be asked for afterwards.
  void prepare_for(const Wanted& wanted);
  /// Gets these commits, without their history.
  void add_commits(const Strings& ids);
  /// Gets the histories of both commits back to where they join.
  void add_history_between(const std::string& one, const std::string& other);
  /// Gets the trees of commits that are present, and with `with_files` also their files.
  void add_content(const Strings& commits, bool with_files);
  /// Gets these files and trees.
  void add_objects(const Strings& ids);

  /// Returns the remote's object for a ref's full name, or its last answer if it is unreachable.
  [[nodiscard]] std::string find_on_remote(const std::string& ref);
  /// Returns the short name of the remote's default branch, or an empty string.
  [[nodiscard]] std::string default_branch();

 private:
  CompletedClone(const Inputs& inputs, Mirror& mirror, const std::string& sample_object);

  void fetch(const Wanted& wanted);
  void fetch_commits(const Strings& ids, int depth);
  /// Fetches once in a run. A failure is thrown only if that fetch has never succeeded.
  void refresh(const Wanted& wanted);
  /// Returns the clone's branches and tags, and those of the remote that it lacks.
  [[nodiscard]] StringMap collect_refs(const Strings& patterns, int depth);
  [[nodiscard]] const StringMap& remote_variables();

  const Inputs& inputs_;
  Mirror& mirror_;
  CombinedRepository combined_;
  std::optional<StringMap> remote_variables_;
};

}  // namespace heddle::git
