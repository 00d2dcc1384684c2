#include "job/actions/ccache/ccache.h"

#include <tuple>

#include "job/actions/cache/cached_paths.h"
#include "job/actions/ccache/compiler_cache.h"
#include "job/actions/common/storage_step.h"
#include "job/actions/common/tools.h"
#include "support/base/clock.h"
#include "support/base/error.h"
#include "support/base/timestamp.h"
#include "support/base/units.h"
#include "support/os/files.h"

namespace heddle::actions {
namespace {

std::string variant_of(const Invocation& step) {
  auto variant = step.input("variant", "ccache");
  if (!among(variant, "ccache sccache"))
    throw Error(cat("\"variant\" is ", quote(variant), "; allowed: ccache, sccache"));
  return variant;
}

/// Returns the start of the cache keys that are saved under the input `key`. The real action ends
/// the prefix with "-" even without a timestamp, but the entries that heddle has stored lack that
/// "-".
std::string entry_prefix(const Invocation& step, const std::string& key) {
  return cat(variant_of(step), '-', key,
             !key.empty() && step.flag("append-timestamp", true) ? "-" : "");
}

void check_age(const std::string& age) {
  if (age.empty() || age == "job") return;
  if (!contains("sd", age.substr(age.size() - 1)) || !parse_unsigned(age.substr(0, age.size() - 1)))
    throw Error(cat("\"evict-old-files\" is ", quote(age), "; write \"job\", \"90s\" or \"7d\""));
}

/// Puts ccache on `PATH` under the compilers' names, through links in a folder of the job's own.
void link_compilers(const Invocation& step, const std::string& ccache) {
  const auto folder = lookup(step.environment, "RUNNER_TEMP") + "/ccache-compilers";
  make_directories(folder);
  for (const auto& name : words("gcc g++ cc c++ clang clang++ emcc em++"))
    make_link(ccache, cat(folder, '/', name));
  step.job.add_path(folder);
}

StringMap restore(const Invocation& step) {
  const auto variant = variant_of(step);
  check_age(step.input("evict-old-files"));
  static_cast<void>(chosen_input(step, "install", "yes binary detect no", "detect"));
  for (const auto& name : words("restore save append-timestamp create-symlink"))
    static_cast<void>(strict_flag(step, name));
  const auto program = find_tool(step, variant);
  if (program.empty()) {
    throw Error(cat(variant, " is not on PATH, and the built-in ccache-action installs nothing; ",
                    "install it on this machine or in the job's image (apt-get install ", variant,
                    "), or leave this step out with --skip-step"));
  }
  const auto variable = ascii_upper(variant) + "_DIR";
  // With --bind, the workspace is the user's working tree.
  const auto folder = path_of_job(
      step, variable,
      cat(step.bound ? lookup(step.environment, "RUNNER_TEMP") : step.workspace(), "/.", variant));
  if (step.flag("restore", true)) {
    Strings keys = {entry_prefix(step, step.input("key"))};
    for (const auto& key : words(step.input("restore-keys"), "\n"))
      keys.push_back(entry_prefix(step, key));
    std::ignore = restore_paths(step, {relative_path(folder, step.workspace())}, keys);
  }
  make_directories(folder);
  CompilerCache::start(step, program, folder, step.input("max-size", "500M"));
  if (variant == "ccache" && step.flag("create-symlink")) link_compilers(step, program);
  step.state["folder"] = folder;
  step.state["started"] = cat(static_cast<long>(wall_time()));
  return {};
}

void evict(const Invocation& step, const CompilerCache& cache) {
  auto age = step.input("evict-old-files");
  if (age.empty()) return;
  if (age == "job") {
    const auto started = parse_unsigned(lookup(step.state, "started")).value_or(0);
    age = cat(static_cast<std::uint64_t>(wall_time()) - started + 1, 's');
  }
  cache.evict_older_than(age);
}

void summarize(const Invocation& step, const CompilerCache& cache) {
  // An empty `job-summary` turns the summary off. The real action has no summary for sccache.
  const bool is_default = !step.inputs.contains("job-summary") && variant_of(step) == "ccache";
  const auto title = is_default ? "CCache Statistics" : step.input("job-summary");
  if (title.empty()) return;
  const auto [hits, misses] = cache.counts();
  const auto total = hits + misses;
  step.job.add_summary(cat("### ", title, "\n\nCache hits: ", hits, " / ", total,
                           total == 0 ? "" : cat(" (", hits * 100 / total, "%)"), '\n'));
}

void report_and_save(const Invocation& step) {
  const auto folder = lookup(step.state, "folder");
  if (folder.empty()) return;  // the main step failed, and the job went on
  const CompilerCache cache(step);
  cache.log_statistics(step.input("verbose", "0"));
  summarize(step, cache);
  if (step.flag("save", true)) evict(step, cache);
  const bool has_objects = cache.has_objects();
  cache.stop();
  if (!step.flag("save", true)) {
    step.job.log("Nothing is saved, since \"save\" is false.");
  } else if (!has_objects) {
    step.job.log("Nothing is saved, since the cache is empty.");
  } else {
    save_paths(step, {relative_path(folder, step.workspace())},
               entry_prefix(step, step.input("key")) +
                   (step.flag("append-timestamp", true) ? iso_timestamp(wall_time()) : ""));
  }
}

/// Runs the post step. A cache that cannot be saved does not fail the job, unless the disk is full.
void save_or_warn(const Invocation& step) {
  try {
    report_and_save(step);
  } catch (const storage::DiskFull&) {
    throw;
  } catch (const Error& error) {
    step.job.warn(cat("the compiler's cache was not saved: ", error.what()));
  }
}

}  // namespace

const Builtin& ccache_action() {
  static constexpr Builtin kCcache = {
      "key restore-keys restore max-size verbose variant save append-timestamp create-symlink "
      "job-summary evict-old-files update-package-index install",
      restore, save_or_warn, true};
  return kCcache;
}

}  // namespace heddle::actions
