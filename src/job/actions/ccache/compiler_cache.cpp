#include "job/actions/ccache/compiler_cache.h"

#include "job/actions/common/tools.h"
#include "support/base/digest.h"
#include "support/base/error.h"
#include "support/base/units.h"
#include "support/os/files.h"
#include "support/os/sockets.h"
#include "workflow/expr/json.h"

namespace heddle::actions {
namespace {

constexpr std::string_view kVariablePrefix = "variable:";

std::string free_port() {
  return cat(LoopbackPort::open("cannot find a port for sccache").number);
}

StringMap ccache_variables(const Invocation& step, const std::string& folder) {
  const auto own = lookup(step.environment, "RUNNER_TEMP") + "/ccache.conf";
  return {{"CCACHE_DIR", folder},
          {"CCACHE_CONFIGPATH", path_of_job(step, "CCACHE_CONFIGPATH", own)}};
}

StringMap sccache_variables(const Invocation& step, const std::string& folder,
                            const std::string& max_size) {
  StringMap variables = {{"SCCACHE_DIR", folder},
                         {"SCCACHE_CACHE_SIZE", max_size},
                         {"SCCACHE_IDLE_TIMEOUT", "0"},
                         {"SCCACHE_SERVER_PORT", free_port()}};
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

}  // namespace

void CompilerCache::start(const Invocation& step, const std::string& program,
                          const std::string& folder, const std::string& max_size) {
  step.state["program"] = program;
  const auto variables = file_name(program) == "ccache" ? ccache_variables(step, folder)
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

CompilerCache::CompilerCache(const Invocation& step)
    : step_(step),
      program_(lookup(step.state, "program")),
      is_ccache_(file_name(program_) == "ccache") {
  for (const auto& [name, value] : step.state) {
    if (name.starts_with(kVariablePrefix)) variables_[name.substr(kVariablePrefix.size())] = value;
  }
}

std::string CompilerCache::run(Strings arguments) const {
  arguments.insert(arguments.begin(), program_);
  return run_tool(step_, arguments, variables_);
}

void CompilerCache::log_statistics(const std::string& verbosity) const {
  Strings arguments = {"--show-stats"};
  if (!among(verbosity, "0 1 2")) {
    step_.job.warn(cat("\"verbose\" is ", quote(verbosity), "; allowed: 0, 1, 2"));
  } else if (is_ccache_ && verbosity != "0" && contains(run({"--help"}), "--verbose")) {
    arguments.emplace_back(verbosity == "1" ? "-v" : "-vv");
  }
  log_lines(step_, run(arguments));
}

CompilerCache::Counts CompilerCache::counts() const {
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

bool CompilerCache::has_objects() const {
  if (is_ccache_) return counter(run({"--print-stats"}), "files_in_cache") > 0;
  return !list_directory(lookup(variables_, "SCCACHE_DIR")).empty();
}

void CompilerCache::evict_older_than(const std::string& age) const {
  if (is_ccache_) {
    run({"--evict-older-than", age});
  } else {
    step_.job.warn("\"evict-old-files\" has no effect with sccache");
  }
}

void CompilerCache::stop() const {
  if (!is_ccache_) run({"--stop-server"});
}

}  // namespace heddle::actions
