#include "worker/action_store.h"

#include "base/error.h"
#include "base/files.h"

namespace heddle::worker {

using workflow::Reference;

bool ActionStore::is_at_hand(const Reference& uses) const {
  return uses.kind == Reference::Kind::repository &&
         local_repositories_.contains(uses.repository_key());
}

ResolvedAction ActionStore::resolve(const Reference& uses) const {
  if (uses.kind == Reference::Kind::local) return load(resolve_path(workspace_, uses.path));
  if (uses.kind == Reference::Kind::docker)
    throw Error("docker:// actions are not supported yet; leave the step out with --skip-step");
  if (is_at_hand(uses))
    return load(resolve_path(lookup(local_repositories_, uses.repository_key()), uses.path));
  if (const auto* builtin = builtins::find_builtin(uses)) return {nullptr, "", builtin};
  throw Error(cat("downloading actions is not supported yet; give a copy with --local-repository ",
                  shell_quote(cat(uses.repository, '@', uses.ref, "=FOLDER")),
                  ", or leave the step out with --skip-step"));
}

ResolvedAction ActionStore::load(const std::string& folder) const {
  const auto path = workflow::find_action_file(folder);
  if (path.empty() && !is_file(folder + "/Dockerfile")) {
    throw Error(cat(
        "there is no action.yml or action.yaml in ", quote(relative_path(folder, workspace_)),
        is_within(folder, workspace_) ? "; a local action needs actions/checkout to run before it"
                                      : ""));
  }
  workflow::Diagnostics problems;
  const auto action =
      path.empty() ? nullptr
                   : workflow::parse_action(
                         {workflow::read_source(path, relative_path(path, workspace_)), problems});
  if (has_errors(problems)) throw Error(std::string(trim(render(problems))));
  if (!action || action->kind == workflow::Action::Kind::docker) {
    throw Error("Docker actions are not supported yet; leave the step out with --skip-step");
  }
  return {action, folder};
}

}  // namespace heddle::worker
