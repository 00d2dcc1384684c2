#include "job/isolation/container/container_trial.h"

#include "job/isolation/container/container_record.h"
#include "job/isolation/container/injected_programs.h"
#include "job/isolation/gpus/devices.h"
#include "support/base/digest.h"

namespace heddle::isolation {
namespace {

Captured run_trial(const Engine& engine, const ContainerTrial& trial, NvidiaOption option) {
  // A client that is stopped or killed can leave the container that it has made.
  ContainerRecord record(trial.records, engine.traits().kind, random_token());
  Strings arguments = {"run", "--rm", "--label", record.resources.label(), "--network=none"};
  append(arguments, narrow_options({}, {trial.gpus, true, true, true, option}, engine).arguments);
  if (trial.as_ordinary_user) arguments.emplace_back("--user=1001:1001");
  arguments.emplace_back("--security-opt=label=disable");
  append(arguments, heddle_in_image(trial.image, {"devices"}));
  if (trial.opens_files) arguments.emplace_back("--open");
  append(arguments, required_files(trial.gpus));
  Captured result;
  try {
    result = engine.attempt(std::move(arguments));
  } catch (...) {
    record.settle();
    throw;
  }
  record.settle();
  return result;
}

std::string remedy_for(const Engine& engine, const protocol::Gpus& gpus,
                       std::string_view complaint) {
  if (gpus.empty()) return "fix that error and try again";
  if (gpus[0].vendor == protocol::kNvidia && !complaint.ends_with(": Permission denied"))
    return engine.toolkit_remedy(complaint);
  return engine.traits().permission_remedy;
}

}  // namespace

TrialResult try_container(const Engine& engine, const ContainerTrial& trial) {
  // Some engines make missing files by themselves, so a lack need not be the end.
  const auto lack = make_required_files(trial.gpus);
  const bool has_nvidia = !trial.gpus.empty() && trial.gpus[0].vendor == protocol::kNvidia;
  TrialResult failure;
  for (const auto option :
       has_nvidia ? engine.nvidia_options(trial.gpus[0]) : std::vector{NvidiaOption::cdi}) {
    const auto result = run_trial(engine, trial, option);
    if (result.exit_code == 0) return {option, "", ""};
    if (!failure.complaint.empty()) continue;
    failure.complaint = without_prefix(Engine::error_line(result), "heddle: ");
    failure.remedy = lack.empty() || engine.traits().makes_device_files
                         ? remedy_for(engine, trial.gpus, failure.complaint)
                         : lack;
  }
  return failure;
}

}  // namespace heddle::isolation
