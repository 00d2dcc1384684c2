#include "job/isolation/container_trial.h"

#include "job/isolation/container_record.h"
#include "job/isolation/container_toolkit.h"
#include "job/isolation/devices.h"
#include "job/isolation/injected_programs.h"
#include "support/base/digest.h"

namespace heddle::isolation {
namespace {

/// The likeliest first.
std::vector<NvidiaOption> options_to_try(const Engine& engine, const protocol::Gpus& gpus) {
  if (engine.is_podman() || gpus.empty() || gpus[0].vendor != protocol::kNvidia)
    return {NvidiaOption::cdi};
  // On a Jetson, the toolkit refuses --gpus.
  std::vector options = {driver_kind(gpus[0]) == DriverKind::tegra ? NvidiaOption::runtime
                                                                   : NvidiaOption::gpus};
  // A rootless Docker, or one with only the toolkit's base package, has just this way.
  if (!nvidia_cdi_files().empty()) options.push_back(NvidiaOption::cdi);
  return options;
}

Captured run_trial(const Engine& engine, const ContainerTrial& trial, NvidiaOption option) {
  // A client that is stopped or killed can leave the container that it has made.
  const ContainerRecord record(trial.records,
                               {kContainerRecordFormat, engine.name(), random_token()});
  const auto program = pack_own_program();
  Strings arguments = {"run", "--rm", "--label", record.resources.label(), "--network=none"};
  const auto add = [&](const Strings& more) {
    arguments.insert(arguments.end(), more.begin(), more.end());
  };
  add(narrow_options({}, {trial.gpus, true, true, true, option}, engine).arguments);
  if (trial.as_ordinary_user) add({"--user=1001:1001"});
  add(program.volumes);
  add({"--security-opt=label=disable", "--entrypoint", program.commands[0][0], trial.image});
  add({program.commands[0].begin() + 1, program.commands[0].end()});
  add({"devices"});
  if (trial.opens_files) add({"--open"});
  add(required_files(trial.gpus));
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
  if (gpus.empty()) return "remove that cause";
  if (gpus[0].vendor == protocol::kNvidia && !complaint.ends_with(": Permission denied"))
    return toolkit_remedy(engine.is_podman(), complaint);
  if (engine.is_rootless_podman())
    return "join the group that owns that file, and make crun podman's runtime";
  return engine.is_podman() ? "let that file's group read and write it"
                            : "let that file's group read and write it; a rootless Docker cannot "
                              "hand your groups on, so use podman in its place";
}

}  // namespace

TrialResult try_container(const Engine& engine, const ContainerTrial& trial) {
  // Docker's toolkit makes missing files by itself, so a lack need not be the end.
  std::string lack;
  for (const auto& gpu : trial.gpus) {
    if (lack.empty()) lack = make_required_files(gpu);
  }
  TrialResult failure;
  for (const auto option : options_to_try(engine, trial.gpus)) {
    const auto result = run_trial(engine, trial, option);
    if (result.exit_code == 0) return {option, "", ""};
    if (!failure.complaint.empty()) continue;
    failure.complaint = without_prefix(Engine::complaint_in(result), "heddle: ");
    failure.remedy = lack.empty() || !engine.is_podman()
                         ? remedy_for(engine, trial.gpus, failure.complaint)
                         : lack;
  }
  return failure;
}

}  // namespace heddle::isolation
