#include "worker/action_store.h"

#include "base/error.h"
#include "base/files.h"
#include "worker/errands.h"

namespace heddle::worker {

using workflow::Reference;

const builtins::Builtin* ActionStore::builtin_for(const Reference& uses) const {
  const bool overridden =
      spec_.local_repositories.contains(uses.repository_key()) ||
      has_ignoring_case(spec_.disabled_builtins, uses.repository) ||
      has_ignoring_case(spec_.disabled_builtins, cat(uses.repository, '/', uses.path));
  return overridden ? nullptr : builtins::find_builtin(uses);
}

bool ActionStore::has_own_files(const Reference& uses) const {
  return uses.kind == Reference::Kind::repository && builtin_for(uses) == nullptr;
}

ResolvedAction ActionStore::resolve(const Reference& uses) {
  if (uses.kind == Reference::Kind::docker)
    return {nullptr, "", nullptr, "docker://" + uses.repository};
  if (const auto* builtin = builtin_for(uses)) return {nullptr, "", builtin, ""};
  const auto given = uses.kind == Reference::Kind::local
                         ? workspace_
                         : lookup(spec_.local_repositories, uses.repository_key());
  if (!given.empty()) {
    const auto folder = resolve_path(given, uses.path);
    return load(folder, relative_path(folder, workspace_));
  }
  return load(resolve_path(download(uses), uses.path),
              resolve_path(cat(uses.repository, '@', uses.ref), uses.path));
}

std::string ActionStore::download(const Reference& uses) {
  auto& known = downloads_[uses.repository_key()];
  try {
    if (known.folder.empty() && known.failure.empty())
      known.folder = errands_.ask(protocol::FetchAction{uses.repository, uses.ref}).string();
  } catch (const Error& error) {
    known.failure = cat(error.what(), "; or give a copy with --local-repository ",
                        shell_quote(cat(uses.repository, '@', uses.ref, "=FOLDER")));
  }
  if (!known.failure.empty()) throw Error(known.failure);
  return known.folder;
}

ResolvedAction ActionStore::load(const std::string& folder, const std::string& shown_as) const {
  const auto path = workflow::find_action_file(folder);
  if (path.empty() && is_file(folder + "/Dockerfile"))
    return {nullptr, folder, nullptr, "Dockerfile"};
  if (path.empty()) {
    throw Error(cat("there is no action.yml or action.yaml in ", quote(shown_as),
                    is_within(folder, workspace_)
                        ? "; a local action needs actions/checkout to run before it"
                        : ""));
  }
  workflow::Diagnostics problems;
  auto action = workflow::parse_action(
      {workflow::read_source(path, resolve_path(shown_as, file_name(path))), problems});
  if (has_errors(problems)) throw Error(std::string(trim(render(problems))));
  return {std::move(action), folder, nullptr, ""};
}

}  // namespace heddle::worker
