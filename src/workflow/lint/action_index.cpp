#include "workflow/lint/action_index.h"

#include "support/base/error.h"
#include "support/os/files.h"
#include "workflow/lint/passes.h"

namespace heddle::lint {

using workflow::Reference;

workflow::ActionPtr ActionIndex::find(const Reference& uses) {
  const auto folder = uses.kind == Reference::Kind::local
                          ? root_
                          : lookup(local_repositories_, uses.repository_key());
  const auto path =
      folder.empty() ? "" : workflow::find_action_file(resolve_path(folder, uses.path));
  return path.empty() ? nullptr : load(path);
}

workflow::ActionPtr ActionIndex::load(const std::string& path) {
  const auto [known, is_new] = loaded_.try_emplace(path);
  if (!is_new) return known->second;
  const auto name = relative_path(path, shown_from_);
  try {
    const workflow::Reporter reporter(workflow::read_source(path, name), diagnostics_);
    const auto action = known->second = workflow::parse_action(reporter);
    check_references(*action, *this, reporter);
    check_steps(action->runs()["steps"], *this, reporter);
    return action;
  } catch (const InvalidInput& error) {
    diagnostics_.push_back(workflow::unreadable(name, error.what()));
    return nullptr;
  }
}

bool ActionIndex::is_missing(const Reference& uses) const {
  if (uses.kind != Reference::Kind::local) return false;
  const auto folder = resolve_path(root_, uses.path);
  return workflow::find_action_file(folder).empty() && !is_file(folder + "/Dockerfile");
}

}  // namespace heddle::lint
