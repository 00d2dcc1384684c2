#include "server/dashboard/machine.h"

#include <algorithm>
#include <mutex>

#include "hosts/rented/instance.h"
#include "hosts/transport/remote_job_record.h"
#include "support/os/process.h"
#include "workflow/expr/json.h"

namespace heddle::dashboard {
namespace {

GpuSurvey ask_for_gpus(const Options& options) {
  constexpr int kTimeout = 10;
  auto command = own_command("gpus");
  if (!options.program.empty()) command.program = options.program;
  command.argv.emplace_back("--json");
  if (!options.config_file.empty()) command.argv.push_back("--config=" + options.config_file);
  try {
    const auto result = capture_within(command, kTimeout);
    if (!result) {
      throw Error(cat("no answer within ", kTimeout,
                      " seconds; the driver may hang, and \"heddle doctor\" tells more"));
    }
    Strings messages;
    for (const auto& line : words(result->err, "\n"))
      messages.emplace_back(without_prefix(line, "heddle: "));
    if (result->exit_code != 0)
      throw Error(messages.empty() ? cat("exit code ", result->exit_code) : join(messages, "\n"));
    return {expr::parse_json(result->out, expr::JsonDialect::standard), "", messages};
  } catch (const std::exception& error) {
    return {{}, cat("cannot list the GPUs: ", error.what())};
  }
}

}  // namespace

GpuSurvey survey_gpus(const Options& options) {
  constexpr double kFreshSeconds = 3;
  // Each query of a driver that hangs leaves a process that cannot be ended.
  constexpr double kFreshSecondsOfFailure = 30;
  static std::mutex mutex;
  static GpuSurvey latest;
  static std::string asked;
  static Instant stale = 0;

  std::unique_lock lock(mutex);
  auto question = cat(options.program, '\n', options.config_file);
  if (now() < stale && question == asked) return latest;
  // Other threads get the last list meanwhile, so a slow driver holds up one thread only.
  stale = kNever;
  lock.unlock();
  auto survey = ask_for_gpus(options);
  lock.lock();
  latest = std::move(survey);
  asked = std::move(question);
  stale = now() + (latest.failure.empty() ? kFreshSeconds : kFreshSecondsOfFailure);
  return latest;
}

std::vector<LiveInstance> live_instances() {
  std::vector<LiveInstance> all;
  for (const auto& record : ledger::list(hosts::ledger_folder())) {
    if (record.kind != hosts::Instance::kKind && record.damage.empty()) continue;
    const auto& details = record.details;
    const auto& provider = details["provider"];
    all.push_back({record.name, provider["name"].string(), details["profile"].string(),
                   details["holder"].string(), record.since, provider["ttl"].to_number(),
                   record.held, record.damage});
  }
  std::ranges::sort(all, {}, &LiveInstance::since);
  return all;
}

}  // namespace heddle::dashboard
