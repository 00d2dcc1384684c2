#pragma once

#include <map>
#include <string>

#include "builtins/builtin.h"
#include "protocol/job_spec.h"
#include "workflow/action.h"

namespace heddle::worker {

class Errands;

/// A parsed action and its folder, or a built-in one, or a Docker action that has no `action.yml`.
struct ResolvedAction {
  workflow::ActionPtr action;
  std::string folder;
  const builtins::Builtin* builtin = nullptr;
  /// "docker://NAME" or "Dockerfile".
  std::string image;

  [[nodiscard]] bool is_docker() const {
    return action ? action->kind == workflow::Action::Kind::docker : !image.empty();
  }
};

/// Finds the action that a step uses.
class ActionStore {
 public:
  ActionStore(const protocol::JobSpec& spec, std::string workspace, Errands& errands)
      : spec_(spec), workspace_(std::move(workspace)), errands_(errands) {}

  /// A `./` action is read from the workspace as it is now. `--local-repository` outranks the
  /// built-in actions, and those outrank a download. Throws `Error` or `Stopped`.
  [[nodiscard]] ResolvedAction resolve(const workflow::Reference& uses);
  /// Whether the action has files that do not depend on the job's steps.
  [[nodiscard]] bool has_own_files(const workflow::Reference& uses) const;

 private:
  struct Download {
    std::string folder;
    std::string failure;
  };

  [[nodiscard]] const builtins::Builtin* builtin_for(const workflow::Reference& uses) const;
  [[nodiscard]] std::string download(const workflow::Reference& uses);
  /// `shown_as` stands for the folder in messages.
  [[nodiscard]] ResolvedAction load(const std::string& folder, const std::string& shown_as) const;

  const protocol::JobSpec& spec_;
  std::string workspace_;
  Errands& errands_;
  std::map<std::string, Download> downloads_;
};

}  // namespace heddle::worker
