#include "job/actions/python/setup_python.h"

#include <optional>

#include "job/actions/cache/cached_paths.h"
#include "job/actions/common/tools.h"
#include "job/actions/python/python_prefix.h"
#include "support/base/digest.h"
#include "support/base/error.h"
#include "support/os/file_digest.h"
#include "support/os/files.h"
#include "support/os/glob.h"

namespace heddle::actions {
namespace {

struct Installation {
  std::string prefix;
  std::string version;

  [[nodiscard]] std::string python() const { return prefix + "/bin/python"; }
};

Strings wanted_versions(const Invocation& step) {
  auto versions = words(step.input("python-version"), "\n");
  const auto named = step.input("python-version-file");
  if (!versions.empty()) {
    if (!named.empty())
      step.job.warn(R"("python-version-file" is not read, since "python-version" is given)");
    return versions;
  }
  const auto file = resolve_path(step.workspace(), named.empty() ? ".python-version" : named);
  if (is_file(file)) return python_versions_in(file_name(file), read_text_file(file, kMebibyte));
  if (named.empty()) return {};
  throw Error(cat("\"python-version-file\" is ", quote(named),
                  ", which does not exist; is the repository checked out?"));
}

/// Throws `Error` if the `architecture` input is not this machine's. Returns whether the input asks
/// for a free-threaded build.
bool check_architecture(const Invocation& step) {
  const auto own = ascii_lower(cpu_architecture());
  const auto wanted = ascii_lower(step.input("architecture", own));
  if (wanted != own && wanted != own + "-freethreaded")
    throw Error(cat("\"architecture\" is ", quote(wanted), ", but this machine is ", own));
  return wanted != own;
}

/// Sets up the newest interpreter that is in `range` and can be used. Adds a line to `passed_over`
/// for each interpreter that is skipped.
std::optional<Installation> install_local(const Invocation& step, const PythonRange& range,
                                          Strings& passed_over) {
  passed_over.clear();
  for (const auto& interpreter : find_interpreters(step)) {
    const auto& version = interpreter.version;
    auto line = cat(version.text(), version.free_threaded ? "t" : "", " at ", interpreter.program);
    try {
      if (range.allows(version)) {
        Installation installation{make_job_prefix(step, interpreter), version.text()};
        step.job.log(cat("Set up Python ", line));
        return installation;
      }
    } catch (const Error& error) {
      line += cat(" (", error.what(), ')');
    }
    passed_over.push_back("\n  " + line);
  }
  return std::nullopt;
}

Installation install(const Invocation& step, const PythonRange& range) {
  Strings passed_over;
  if (auto local = install_local(step, range, passed_over)) return std::move(*local);
  std::string obstacle = "what was downloaded does not fit";
  try {
    download_python(step, range);
    if (auto downloaded = install_local(step, range, passed_over)) return std::move(*downloaded);
  } catch (const Error& error) {
    obstacle = error.what();
  }
  throw Error(cat("Python ", range.text(), " is not available here, and ", obstacle,
                  "\nInstall that version, or uv or micromamba, or ask for one of those found:",
                  passed_over.empty() ? " none" : join(passed_over, "")));
}

void update_environment(const Invocation& step, const std::vector<Installation>& installations) {
  auto libraries = words(lookup(step.environment, "LD_LIBRARY_PATH"), ":");
  for (const auto& installation : installations) {
    // `local/bin` is the same folder as `bin`. Debian's pip warns about every script unless the
    // folder is on PATH under that name.
    step.job.add_path(installation.prefix + "/local/bin");
    step.job.add_path(installation.prefix + "/bin");
    if (auto own = installation.prefix + "/lib"; !has(libraries, own))
      libraries.insert(libraries.begin(), std::move(own));
  }
  const auto& prefix = installations.back().prefix;
  for (const char* name :
       {"pythonLocation", "Python_ROOT_DIR", "Python2_ROOT_DIR", "Python3_ROOT_DIR"}) {
    step.job.export_variable(name, prefix);
  }
  step.job.export_variable("PKG_CONFIG_PATH", prefix + "/lib/pkgconfig");
  step.job.export_variable("LD_LIBRARY_PATH", join(libraries, ":"));
}

std::string digest_of(const Invocation& step, const Strings& patterns) {
  std::string digests;
  for (const auto& file : glob_files(patterns, step.workspace(), true))
    digests += sha256_of_file(file);
  return digests.empty() ? "" : to_hex(sha256(digests));
}

std::string dependencies_digest(const Invocation& step) {
  const auto patterns = words(step.input("cache-dependency-path", "**/requirements.txt"), "\n");
  auto digest = digest_of(step, patterns);
  if (digest.empty()) digest = digest_of(step, {"**/pyproject.toml"});
  if (digest.empty()) {
    throw Error(cat("no file matches ", join(patterns), " or **/pyproject.toml; check the ",
                    "repository out first, or set \"cache-dependency-path\""));
  }
  return digest;
}

/// Restores pip's cache. Returns whether the entry for exactly these dependencies was found.
bool restore_pip_cache(const Invocation& step, const std::string& python_version) {
  const auto prefix = cat("setup-python-Linux-", ascii_lower(cpu_architecture()), "-python-",
                          python_version, "-pip");
  const auto key = cat(prefix, '-', dependencies_digest(step));
  // Avoid pip's default folder: in a job without isolation, that folder is the user's own.
  const auto folder =
      path_of_job(step, "PIP_CACHE_DIR", lookup(step.environment, "RUNNER_TEMP") + "/pip-cache");
  make_directories(folder);
  step.job.export_variable("PIP_CACHE_DIR", folder);
  step.state["pip-folder"] = folder;
  if (restore_paths(step, {relative_path(folder, step.workspace())}, {key, prefix}) == key)
    return true;
  step.state["pip-key"] = key;
  return false;
}

/// Saves pip's cache, but only if `restore_pip_cache` ran and found no exact match.
void save_pip_cache(const Invocation& step) {
  const auto key = lookup(step.state, "pip-key");
  if (key.empty()) return;
  const auto folder = lookup(step.state, "pip-folder");
  if (list_directory(folder).empty()) {
    step.job.log("pip has cached nothing, so nothing is saved.");
  } else {
    save_paths(step, {relative_path(folder, step.workspace())}, key);
  }
}

bool restore_packages(const Invocation& step, const Installation& installation) {
  const auto manager = step.input("cache");
  if (manager == "pip") return restore_pip_cache(step, installation.version);
  if (!among(manager, "pipenv poetry"))
    throw Error(cat("\"cache\" is ", quote(manager), "; allowed: pip, pipenv, poetry"));
  step.job.warn(cat("the built-in setup-python caches only for pip, not for ", manager));
  return false;
}

void install_packages(const Invocation& step, const Installation& installation, Strings arguments) {
  if (arguments.empty()) return;
  arguments.insert(arguments.begin(), {installation.python(), "-m", "pip", "install"});
  StringMap variables;
  if (step.state.contains("pip-folder"))
    variables["PIP_CACHE_DIR"] = lookup(step.state, "pip-folder");
  log_lines(step, run_tool(step, arguments, variables));
}

StringMap set_up(const Invocation& step) {
  const bool free_threaded = check_architecture(step) || step.flag("freethreaded");
  std::vector<Installation> installations;
  for (const auto& version : wanted_versions(step)) {
    installations.push_back(
        install(step, PythonRange(version, {step.flag("allow-prereleases"), free_threaded})));
  }
  if (installations.empty()) {
    step.job.warn("no version of Python is given, so the one on PATH stays");
    return {};
  }
  if (step.flag("check-latest"))
    step.job.log("\"check-latest\" has no effect: the newest matching local version is used.");
  if (step.flag("update-environment", true)) update_environment(step, installations);

  const auto& last = installations.back();
  StringMap outputs = {{"python-version", last.version}, {"python-path", last.python()}};
  if (!step.input("cache").empty())
    outputs["cache-hit"] = restore_packages(step, last) ? "true" : "false";
  if (const auto pip = step.input("pip-version"); !pip.empty())
    install_packages(step, last, {"pip==" + pip});
  install_packages(step, last, words(step.input("pip-install"), " \n"));
  return outputs;
}

}  // namespace

const Builtin& setup_python_action() {
  static constexpr Builtin kSetupPython = {
      "python-version python-version-file cache architecture check-latest token "
      "cache-dependency-path update-environment allow-prereleases freethreaded pip-version "
      "pip-install",
      set_up, save_pip_cache};
  return kSetupPython;
}

}  // namespace heddle::actions
