#include "run/setup/variables.h"

#include "config/env_file.h"
#include "gpu/devices/amd.h"
#include "gpu/lease/lock_folder.h"
#include "support/base/error.h"
#include "support/git/git.h"
#include "support/os/files.h"

namespace heddle::run {
namespace {

struct Kind {
  std::string_view flag;
  std::string_view default_file;
  /// Only `env` has names that differ by case.
  bool ignores_case;
  /// `.env` usually belongs to the application, so it is read only if a flag names it.
  bool reads_default = true;
};

void set(StringMap& map, const std::string& name, const std::string& value, bool ignoring_case) {
  if (ignoring_case)
    std::erase_if(map, [&](const auto& entry) { return equals_ignoring_case(entry.first, name); });
  map[name] = value;
}

/// A file that heddle does not read may still hold the user's own credentials. A file that is
/// committed is part of the code under test, and so are its edits.
bool holds_own_values(const std::string& root, std::string_view name) {
  return is_file(resolve_path(root, name)) &&
         git::Git(root).ask({"ls-tree", "HEAD", "--", std::string(name)}).value_or("").empty();
}

StringMap load_kind(const Kind& kind, const VariableFlags& flags, const std::string& root,
                    bool has_default, Strings& files, Strings& from_environment) {
  const auto fallback = resolve_path(root, kind.default_file);
  const auto path = flags.file.empty() ? fallback : resolve_path(current_directory(), flags.file);
  if (kind.reads_default || holds_own_values(root, kind.default_file))
    files.insert(files.end(), {fallback, real_path(fallback)});
  if (!flags.file.empty()) files.insert(files.end(), {path, real_path(path)});
  StringMap values;
  try {
    if (!flags.file.empty() || (has_default && kind.reads_default && is_file(path)))
      values = config::read_env_file(path, relative_path(path, root));
  } catch (const InvalidInput& error) {
    if (!flags.file.empty()) throw;
    throw InvalidInput(cat(error.what(), "\n", kind.default_file,
                           " is read by default; if it is meant for another program, pass ",
                           kind.flag, "-file /dev/null"));
  }

  for (const auto& assignment : flags.assignments) {
    const auto equals = assignment.find('=');
    const auto name = assignment.substr(0, equals);
    if (name.empty()) throw InvalidInput(cat(kind.flag, ": expected NAME=VALUE or NAME"));
    if (equals != std::string::npos) {
      set(values, name, assignment.substr(equals + 1), kind.ignores_case);
    } else if (inherited_environment().contains(name)) {
      set(values, name, get_variable(name.c_str()), kind.ignores_case);
      from_environment.push_back(name);
    } else {
      throw InvalidInput(cat(kind.flag, ' ', printable(name),
                             ": no such variable is set; export it, or write NAME=VALUE"));
    }
  }
  return values;
}

}  // namespace

Variables Variables::load(const RunRequest& request, const std::string& root) {
  Variables all;
  Strings harmless;
  // An untrusted tree's own files could be links to anything.
  const auto load = [&](const Kind& kind, const VariableFlags& flags, Strings& from_environment) {
    return load_kind(kind, flags, root, request.policy().host_paths, all.files, from_environment);
  };
  all.withholds_secrets = !request.policy().secrets;
  all.secrets = load({"--secret", ".secrets", true}, request.secrets, all.secret_sources);
  if (all.withholds_secrets) {
    all.secrets.clear();
  } else if (request.gh_token) {
    set(all.secrets, "GITHUB_TOKEN",
        config::SecretSource{"command", "gh auth token", "--gh-token"}.resolve(), true);
  }
  all.vars = load({"--var", ".vars", true}, request.vars, harmless);
  all.env = load({"--env", ".env", false, false}, request.env, harmless);
  all.inputs = load({"--input", ".input", true}, request.inputs, harmless);
  return all;
}

void Variables::add_configured_secrets(const config::MachineSettings& settings) {
  Strings given;
  for (const auto& entry : secrets) given.push_back(entry.first);
  for (const auto& [name, source] : settings.secrets) {
    if (!withholds_secrets && !has_ignoring_case(given, name)) secrets[name] = source.resolve();
  }
}

std::vector<config::SecretSource> secret_sources(const config::MachineSettings& machine) {
  auto sources = machine.serve.all_secrets();
  for (const auto& [name, source] : machine.secrets) sources.push_back(source);
  for (const auto& provider : machine.providers) {
    for (const auto& [name, source] : provider.secrets) sources.push_back(source);
  }
  return sources;
}

StringMap worker_environment(const Variables& variables, const config::MachineSettings& machine) {
  auto environment = inherited_environment();
  // Workers start in another folder.
  if (environment.contains("HEDDLE_LOCK_DIR"))
    environment["HEDDLE_LOCK_DIR"] = lease::lock_folder_path();
  if (environment.contains("HEDDLE_KFD_DIR")) environment["HEDDLE_KFD_DIR"] = gpu::kfd_folder();
  for (const auto& name : variables.secret_sources) environment.erase(name);
  for (const auto& source : secret_sources(machine)) {
    if (source.kind == "env") environment.erase(source.argument);
  }
  return environment;
}

}  // namespace heddle::run
