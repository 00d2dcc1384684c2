#include "job/actions/python/python_finder.h"

#include <unistd.h>

#include <algorithm>
#include <optional>

#include "job/actions/common/tools.h"
#include "support/base/error.h"
#include "support/base/units.h"
#include "support/os/files.h"

namespace heddle::actions {
namespace {

constexpr std::string_view kDescribeVersion = R"(import sys
v = sys.version_info
if getattr(getattr(sys, 'implementation', 0), 'name', hasattr(sys, 'pypy_version_info') or 'cpython') == 'cpython':
    tag = {'alpha': 'a', 'beta': 'b', 'candidate': 'rc'}.get(v[3])
    print('%d,%d,%d,%s,%s' % (v[0], v[1], v[2], tag + str(v[4]) if tag else '', getattr(sys, 'abiflags', '')))
)";

Strings folders_in(const std::string& parent) {
  Strings folders;
  for (const auto& name : list_directory(parent)) {
    if (auto path = cat(parent, '/', name); is_directory(path)) folders.push_back(std::move(path));
  }
  return folders;
}

/// Returns the folders in which uv, pyenv, asdf and mise keep their Python installations.
Strings collections(const Invocation& step) {
  const auto variable = [&](std::string_view name) { return lookup(step.environment, name); };
  Strings all = {variable("UV_PYTHON_INSTALL_DIR"), variable("HOME") + "/.local/share/uv/python",
                 variable("HOME") + "/.pyenv/versions"};
  if (!variable("PYENV_ROOT").empty()) all.push_back(variable("PYENV_ROOT") + "/versions");
  for (const auto& folder : words(variable("PATH"), ":")) {
    if (file_name(folder) != "shims") continue;
    all.push_back(parent_path(folder) + "/versions");
    all.push_back(parent_path(folder) + "/installs/python");
  }
  std::erase(all, "");
  return all;
}

Strings program_folders(const Invocation& step) {
  Strings folders;
  const auto add_prefixes_in = [&](const std::string& parent) {
    for (const auto& prefix : folders_in(parent)) folders.push_back(prefix + "/bin");
  };
  for (const auto& version :
       folders_in(lookup(step.environment, "RUNNER_TOOL_CACHE") + "/Python")) {
    for (const auto& prefix : folders_in(version)) {
      if (is_filled(prefix)) folders.push_back(prefix + "/bin");
    }
  }
  for (const auto& download : folders_in(python_downloads(step))) {
    if (!is_filled(download)) continue;
    folders.push_back(download + "/bin");
    add_prefixes_in(download);
  }
  for (const auto& collection : collections(step)) add_prefixes_in(collection);
  for (const auto& folder : words(lookup(step.environment, "PATH"), ":"))
    folders.push_back(resolve_path(step.workspace(), folder));
  return folders;
}

/// Accepts names such as "python", "python3", "python3.12" and "python3.13t".
bool is_interpreter_name(std::string_view name) {
  return name.starts_with("python") &&
         name.find_first_not_of("0123456789.t", 6) == std::string_view::npos;
}

/// Returns whether `path` is an ELF executable. A shim or other script is skipped, because the
/// interpreter behind it is found in its own folder.
bool is_binary(const std::string& path) {
  return ::access(path.c_str(), X_OK) == 0 && read_attribute(path).starts_with("\177ELF");
}

std::optional<PythonVersion> python_version_of(const Invocation& step, const std::string& program) {
  Strings fields;
  try {
    fields = split(trim(run_tool(step, {program, "-ESc", std::string(kDescribeVersion)})), ',');
  } catch (const Error&) {
    return std::nullopt;  // it may be built for another system than the job's container
  }
  if (fields.size() != 5) return std::nullopt;
  PythonVersion version{{}, fields[3], contains(fields[4], "t")};
  std::transform(fields.begin(), fields.begin() + 3, version.number.begin(), [](const auto& part) {
    return static_cast<unsigned>(parse_unsigned(part).value_or(0));
  });
  return version;
}

}  // namespace

std::string python_downloads(const Invocation& step) {
  return lookup(step.environment, "RUNNER_TOOL_CACHE") + "/heddle-python/downloads";
}

std::vector<Interpreter> find_interpreters(const Invocation& step) {
  const auto job_folder = real_path(lookup(step.environment, "RUNNER_TEMP"));
  Strings seen;
  std::vector<Interpreter> found;
  for (const auto& folder : program_folders(step)) {
    for (const auto& name : list_directory(folder)) {
      if (!is_interpreter_name(name)) continue;
      const auto program = real_path(cat(folder, '/', name));
      if (has(seen, program) || is_within(program, job_folder) || !is_binary(program)) continue;
      seen.push_back(program);
      if (const auto version = python_version_of(step, program))
        found.push_back({program, *version});
    }
  }
  std::ranges::stable_sort(found, [](const Interpreter& a, const Interpreter& b) {
    return b.version.is_older_than(a.version);
  });
  return found;
}

}  // namespace heddle::actions
