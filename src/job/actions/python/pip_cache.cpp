#include "job/actions/python/pip_cache.h"

#include "job/actions/cache/cached_paths.h"
#include "job/actions/common/tools.h"
#include "support/base/digest.h"
#include "support/base/error.h"
#include "support/os/file_digest.h"
#include "support/os/files.h"
#include "support/os/glob.h"

namespace heddle::actions {
namespace {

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

}  // namespace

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

}  // namespace heddle::actions
