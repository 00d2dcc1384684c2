#include "job/steps/action_store.h"

#include "job/actions/registry.h"
#include "support/base/error.h"
#include "support/os/files.h"

namespace heddle::job {
namespace {

using workflow::Reference;

const actions::Builtin* builtin_for(const protocol::JobSpec& spec, const Reference& uses) {
  const bool overridden =
      spec.local_repositories.contains(uses.repository_key()) ||
      has_ignoring_case(spec.disabled_builtins, uses.repository) ||
      has_ignoring_case(spec.disabled_builtins, cat(uses.repository, '/', uses.path));
  return overridden ? nullptr : actions::find_builtin(uses);
}

}  // namespace

bool has_own_files(const protocol::JobSpec& spec, const Reference& uses) {
  return uses.kind == Reference::Kind::repository && builtin_for(spec, uses) == nullptr;
}

ResolvedAction ActionStore::resolve(const Reference& uses) {
  if (uses.kind == Reference::Kind::docker)
    return {nullptr, "", nullptr, "docker://" + uses.repository};
  if (const auto* builtin = builtin_for(spec_, uses)) return {nullptr, "", builtin, ""};
  const auto given = uses.kind == Reference::Kind::local
                         ? workspace_
                         : lookup(spec_.local_repositories, uses.repository_key());
  const auto top = given.empty() ? download(uses) : given;
  const auto folder = resolve_path(top, uses.path);
  auto resolved =
      load(folder, given.empty() ? resolve_path(cat(uses.repository, '@', uses.ref), uses.path)
                                 : relative_path(folder, workspace_));
  resolved.repository_folder = top;
  return resolved;
}

std::string ActionStore::download(const Reference& uses) {
  auto& known = downloads_[uses.repository_key()];
  try {
    if (known.folder.empty() && known.failure.empty())
      known.folder = fetch_({uses.repository, uses.ref});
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

}  // namespace heddle::job
