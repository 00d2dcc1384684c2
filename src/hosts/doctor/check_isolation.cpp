#include <algorithm>

#include "hosts/doctor/checkup.h"
#include "job/isolation/common/isolation_unavailable.h"
#include "job/isolation/container/container_trial.h"
#include "job/isolation/container/minimal_image.h"
#include "job/isolation/engines/engine_list.h"
#include "job/isolation/gpus/devices.h"
#include "job/isolation/gpus/mps.h"
#include "job/isolation/sandbox/driver_files.h"
#include "job/isolation/sandbox/sandbox_network.h"
#include "support/base/error.h"
#include "support/os/scratch_folder.h"

namespace heddle::hosts {
namespace {

using Level = CheckResult::Level;

Captured run_briefly(const Command& command) {
  constexpr double kTimeoutSeconds = 60;
  return capture_within(command, kTimeoutSeconds).value_or(Captured{1, "", "it does not answer"});
}

/// The GPUs that have a driver, a list for each vendor. Opening their files starts no work, so that
/// disturbs no job that holds one.
std::vector<gpu::Gpus> gpus_to_open(const gpu::Inventory& inventory) {
  std::vector<gpu::Gpus> lists;
  for (const auto vendor : {gpu::kNvidia, gpu::kAmd}) {
    auto gpus = inventory.gpus;
    std::erase_if(gpus, [&](const gpu::Gpu& gpu) {
      return gpu.vendor != vendor || isolation::required_files({gpu}).empty();
    });
    if (!gpus.empty()) lists.push_back(std::move(gpus));
  }
  return lists;
}

std::string name_gpus(const gpu::Gpus& gpus) {
  return gpus.size() == 1 ? gpus[0].id : gpu::describe(gpus);
}

std::string and_opens(const std::vector<gpu::Gpus>& lists) {
  Strings names;
  for (const auto& gpus : lists) names.push_back(name_gpus(gpus));
  return names.empty() ? "" : ", and opens " + join(names, " and ");
}

/// Throws `Error`.
Captured run_in_sandbox(const gpu::Gpus& gpus) {
  const ScratchFolder own_files(scratch_directory("doctor-"));
  isolation::Sandbox sandbox{
      .home = "/tmp", .policy = protocol::JobPolicy::for_job(false), .own_files = own_files.path()};
  isolation::attach_gpus(sandbox, gpus);
  auto argv = isolation::required_files(gpus);
  argv.insert(argv.begin(), {isolation::kProgramInside, "devices", "--open"});
  return run_briefly(sandbox.command(argv));
}

CheckResult check_sandbox(bool is_in_use) {
  std::string complaint;
  try {
    const auto result = run_in_sandbox({});
    if (result.exit_code == 0) return {"sandbox", "bubblewrap works"};
    complaint = result.err.empty() ? "it fails" : result.err;
  } catch (const isolation::IsolationUnavailable&) {
    complaint.clear();
  } catch (const Error& error) {
    complaint = error.what();
  }
  auto fault = isolation::diagnose_sandbox(complaint);
  return {"sandbox", "it cannot start: " + fault.cause, is_in_use ? Level::fault : Level::warning,
          std::move(fault.remedy)};
}

CheckResult check_sandbox_gpus(const std::vector<gpu::Gpus>& lists) {
  for (const auto& gpus : lists) {
    const auto lack = isolation::make_required_files(gpus);
    const auto result = run_in_sandbox(gpus);
    if (result.exit_code == 0) continue;
    return {"sandbox",
            cat("bubblewrap cannot open ", name_gpus(gpus), " (",
                without_prefix(first_line(trim(result.err)), "heddle: "), ')'),
            Level::fault,
            lack.empty() ? "join the group that owns the GPU's files; in the sandbox, root is no "
                           "exception"
                         : lack};
  }
  return {"sandbox", "bubblewrap works" + and_opens(lists)};
}

CheckResult check_network() {
  try {
    const isolation::SandboxNetwork network;
    return {"network", "slirp4netns gives untrusted jobs a network of their own"};
  } catch (const Error& error) {
    const std::string text = error.what();
    const auto remedy = text.rfind("; ");
    return {"network", text.substr(0, remedy), Level::warning,
            remedy == kNotFound ? "" : text.substr(remedy + 2)};
  }
}

/// How far an engine has got.
struct EngineCheck {
  CheckResult finding;
  bool starts = false;
};

EngineCheck check_engine(const isolation::Engine& engine, const std::vector<gpu::Gpus>& lists,
                         const std::string& records) {
  using Content = isolation::MinimalImage::Content;
  const auto failure = [&](const std::string& what, const isolation::TrialResult& result) {
    return CheckResult{"containers",
                       cat(engine.name(), " cannot ", what, " (", result.complaint, ')'),
                       Level::warning, result.remedy};
  };
  try {
    // The nvidia-smi that the toolkit brings needs a C library.
    const bool has_nvidia = !lists.empty() && lists[0][0].vendor == gpu::kNvidia;
    const isolation::MinimalImage image(engine, "",
                                        has_nvidia ? Content::programs : Content::nothing);
    if (const auto result = isolation::try_container(engine, {records, image.name()});
        !result.complaint.empty())
      return {failure("start a container", result)};
    for (const auto& gpus : lists) {
      if (const auto result =
              isolation::try_container(engine, {records, image.name(), gpus, false, true});
          !result.complaint.empty())
        return {failure("open " + name_gpus(gpus), result), true};
    }
    return {{"containers", cat(engine.name(), " works", and_opens(lists))}, true};
  } catch (const Error& error) {
    return {failure("start a container", {{}, error.what(), "fix that error and try again"})};
  }
}

/// Jobs use the first engine that answers, and those with GPUs the first that can give them.
Findings check_containers(const std::vector<gpu::Gpus>& lists,
                          const protocol::IsolationSpec& settings) {
  const bool names_engine = settings.engine != protocol::EngineKind::any;
  const bool is_in_use = settings.kind == protocol::IsolationKind::container || names_engine;
  const auto level = is_in_use ? Level::fault : Level::warning;
  const auto engines = isolation::working_engines(settings.engine, run_briefly);
  if (engines.empty()) {
    return {{"containers",
             cat(names_engine ? name_of(settings.engine) + " does not work"
                              : "neither podman nor Docker works",
                 ", so jobs with containers have no host"),
             level, "install podman, or start Docker's engine and join the group docker"}};
  }
  auto first = check_engine(*engines[0], lists, settings.records);
  if (first.finding.level == Level::ok) return {first.finding};
  first.finding.level = level;
  if (engines.size() == 1) return {first.finding};
  const auto second = check_engine(*engines[1], lists, settings.records).finding;
  if (second.level != Level::ok) return {first.finding, second};
  if (first.starts) {
    return {
        {"containers", cat(second.text, "; jobs with GPUs use it, since ", first.finding.text)}};
  }
  first.finding.remedy += cat(", or use the setting \"engine: ", engines[1]->name(), '"');
  return {first.finding, second};
}

CheckResult check_mps(const std::string& folder, const protocol::IsolationSpec& settings) {
  const auto text = cat("a daemon listens in ", folder, "; ");
  if (!isolation::shared_mps_folder(settings).empty())
    return {"MPS", text + "trusted jobs get it, through the mount of /dev/shm"};
  return {"MPS", text + "jobs in the sandbox or a container use their GPUs without it",
          Level::warning,
          "if trusted jobs are to use it, add /dev/shm to hosts.local.mounts; they then see each "
          "other's secrets"};
}

}  // namespace

Findings check_isolation(const gpu::Inventory& inventory, const protocol::IsolationSpec& settings) {
  const auto lists = gpus_to_open(inventory);
  Findings findings = {check_sandbox(settings.kind == protocol::IsolationKind::sandbox)};
  if (findings[0].level == Level::ok) {
    if (!lists.empty()) findings[0] = check_sandbox_gpus(lists);
    findings.push_back(check_network());
  }
  std::ranges::move(check_containers(lists, settings), std::back_inserter(findings));
  if (const auto folder = isolation::mps_folder();
      !folder.empty() && has(inventory.vendors(), gpu::kNvidia))
    findings.push_back(check_mps(folder, settings));
  return findings;
}

}  // namespace heddle::hosts
