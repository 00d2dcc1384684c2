#include "job/actions/python/interpreters.h"

#include <unistd.h>

#include <algorithm>
#include <optional>

#include "job/actions/common/tools.h"
#include "support/base/digest.h"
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

/// Returns the folder that has a subfolder for each download. A subfolder is the installation
/// prefix of a Python, or contains such prefixes.
std::string python_downloads(const Invocation& step) {
  return lookup(step.environment, "RUNNER_TOOL_CACHE") + "/heddle-python/downloads";
}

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

struct InstallRequest {
  std::string installer;
  std::string constraint;
  bool free_threaded = false;
  std::string folder;
};

void install_with_uv(const Invocation& step, const InstallRequest& request) {
  // By default uv also links the interpreter into the user's ~/.local/bin.
  run_tool(step,
           {request.installer, "python", "install",
            cat("cpython", request.constraint, request.free_threaded ? "+freethreaded" : "")},
           {{"UV_PYTHON_INSTALL_DIR", request.folder},
            {"UV_PYTHON_BIN_DIR", request.folder + "/links"},
            {"UV_NO_CACHE", "1"}});
}

void install_with_conda(const Invocation& step, const InstallRequest& request) {
  Strings argv = {request.installer, "create", "--yes", "--quiet", "--prefix", request.folder};
  argv.insert(argv.end(),
              {"--override-channels", "--channel", "conda-forge", "python" + request.constraint});
  if (request.free_threaded) argv.emplace_back("python-freethreading");
  // The user's own conda folders may be read-only here, and the job should not fill them.
  const auto root = parent_path(python_downloads(step)) + "/conda";
  StringMap variables = {{"CONDA_PKGS_DIRS", root + "/pkgs"}, {"CONDA_REGISTER_ENVS", "false"}};
  if (file_name(request.installer) == "micromamba") variables["MAMBA_ROOT_PREFIX"] = root;
  run_tool(step, argv, variables);
}

}  // namespace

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

void download_python(const Invocation& step, const PythonRange& range) {
  if (range.constraints().empty()) throw Error("no version lies in that range");
  Strings failures;
  for (const std::string_view name : {"uv", "micromamba", "mamba", "conda"}) {
    const auto installer = find_tool(step, name);
    if (installer.empty()) continue;
    for (const auto& constraint : range.constraints()) {
      const auto identity = cat(constraint, range.free_threaded() ? "t" : "");
      const InstallRequest request{
          installer, constraint, range.free_threaded(),
          cat(python_downloads(step), '/', folder_name_for(name, identity))};
      try {
        fill_once(step, request.folder, [&] {
          step.job.log(cat("Getting Python ", range.text(), " with ", name));
          (name == "uv" ? install_with_uv : install_with_conda)(step, request);
        });
        return;
      } catch (const Error& error) {
        failures.emplace_back(error.what());
      }
    }
  }
  throw Error(failures.empty() ? "there is no uv, micromamba, mamba or conda on PATH to get it with"
                               : join(failures, "\n"));
}

}  // namespace heddle::actions
