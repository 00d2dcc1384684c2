#include "job/actions/ccache/ccache.h"

#include <tuple>

#include "job/actions/cache/cached_paths.h"
#include "job/actions/common/storage_step.h"
#include "job/actions/common/tools.h"
#include "support/base/clock.h"
#include "support/base/digest.h"
#include "support/base/error.h"
#include "support/base/timestamp.h"
#include "support/base/units.h"
#include "support/os/files.h"
#include "support/os/sockets.h"
#include "workflow/expr/json.h"

namespace heddle::actions {
namespace {

constexpr std::string_view kVariablePrefix = "variable:";

StringMap ccache_variables(const Invocation& step, const std::string& folder) {
  const auto own = lookup(step.environment, "RUNNER_TEMP") + "/ccache.conf";
  return {{"CCACHE_DIR", folder},
          {"CCACHE_CONFIGPATH", path_of_job(step, "CCACHE_CONFIGPATH", own)}};
}

StringMap sccache_variables(const Invocation& step, const std::string& folder,
                            const std::string& max_size) {
  const int port = LoopbackPort::open("cannot find a port for sccache").number;
  StringMap variables = {{"SCCACHE_DIR", folder},
                         {"SCCACHE_CACHE_SIZE", max_size},
                         {"SCCACHE_IDLE_TIMEOUT", "0"},
                         {"SCCACHE_SERVER_PORT", cat(port)}};
  if (step.environment.contains("SCCACHE_SERVER_UDS"))  // the socket takes precedence over the port
    variables["SCCACHE_SERVER_UDS"] = "\\x00sccache-" + random_token();
  return variables;
}

/// Returns one counter from the output of `ccache --print-stats`.
std::uint64_t counter(const std::string& statistics, std::string_view name) {
  for (const auto& line : words(statistics, "\n")) {
    const auto fields = split(line, '\t');
    if (fields.front() == name) return parse_unsigned(fields.back()).value_or(0);
  }
  return 0;
}

std::uint64_t sum_over_languages(const expr::Value& counter) {
  double sum = 0;
  for (const auto& [language, count] : counter["counts"].object()) sum += count.to_number();
  return static_cast<std::uint64_t>(sum);
}

/// ccache or sccache, set up for one job. Environment variables give the tool a folder, a
/// configuration and a server of the job's own, so that the user's are not touched.
class CompilerCache {
 public:
  struct Counts {
    std::uint64_t hits = 0;
    std::uint64_t misses = 0;
  };

  /// Sets the tool up for later steps, zeroes its statistics, and records it in the step's state.
  static void start(const Invocation& step, const std::string& program, const std::string& folder,
                    const std::string& max_size) {
    step.state["program"] = program;
    const auto variables = file_name(program) == "ccache"
                               ? ccache_variables(step, folder)
                               : sccache_variables(step, folder, max_size);
    for (const auto& [name, value] : variables) {
      step.job.export_variable(name, value);
      step.state[cat(kVariablePrefix, name)] = value;
    }
    const CompilerCache cache(step);
    cache.run(cache.is_ccache_ ? Strings{"--max-size", max_size} : Strings{"--start-server"});
    cache.run({"--zero-stats"});
    step.job.log(cat(file_name(program), " keeps up to ", max_size, " in ", folder));
  }

  /// Attaches to the cache that `start` recorded in the step's state.
  explicit CompilerCache(const Invocation& step)
      : step_(step),
        program_(lookup(step.state, "program")),
        is_ccache_(file_name(program_) == "ccache") {
    for (const auto& [name, value] : step.state) {
      if (name.starts_with(kVariablePrefix))
        variables_[name.substr(kVariablePrefix.size())] = value;
    }
  }

  void log_statistics(const std::string& verbosity) const {
    Strings arguments = {"--show-stats"};
    if (!among(verbosity, "0 1 2")) {
      step_.job.warn(cat("\"verbose\" is ", quote(verbosity), "; allowed: 0, 1, 2"));
    } else if (is_ccache_ && verbosity != "0" && contains(run({"--help"}), "--verbose")) {
      arguments.emplace_back(verbosity == "1" ? "-v" : "-vv");
    }
    log_lines(step_, run(arguments));
  }

  [[nodiscard]] Counts counts() const {
    if (is_ccache_) {
      const auto all = run({"--print-stats"});
      return {counter(all, "direct_cache_hit") + counter(all, "preprocessed_cache_hit"),
              counter(all, "cache_miss")};
    }
    const auto report =
        expr::parse_json(run({"--show-stats", "--stats-format=json"}), expr::JsonDialect::standard);
    return {sum_over_languages(report["stats"]["cache_hits"]),
            sum_over_languages(report["stats"]["cache_misses"])};
  }

  [[nodiscard]] bool has_objects() const {
    if (is_ccache_) return counter(run({"--print-stats"}), "files_in_cache") > 0;
    return !list_directory(lookup(variables_, "SCCACHE_DIR")).empty();
  }

  /// Removes old files. `age` is in ccache's format, such as "7d".
  void evict_older_than(const std::string& age) const {
    if (is_ccache_) {
      run({"--evict-older-than", age});
    } else {
      step_.job.warn("\"evict-old-files\" has no effect with sccache");
    }
  }

  /// Stops sccache's server, so that nothing writes to the cache folder afterwards.
  void stop() const {
    if (!is_ccache_) run({"--stop-server"});
  }

 private:
  std::string run(Strings arguments) const {
    arguments.insert(arguments.begin(), program_);
    return run_tool(step_, arguments, variables_);
  }

  const Invocation& step_;
  std::string program_;
  bool is_ccache_;
  StringMap variables_;
};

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
  check_flags(step, "restore save append-timestamp create-symlink");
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
  } catch (const protocol::DiskFull&) {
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
