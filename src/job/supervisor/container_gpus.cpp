// Which engine can give a job's containers their GPUs, and what those get beside the device files.

#include <sys/stat.h>

#include <algorithm>

#include "gpu/devices/visibility.h"
#include "gpu/lease/quarantine.h"
#include "job/isolation/devices.h"
#include "job/isolation/isolation_unavailable.h"
#include "job/isolation/minimal_image.h"
#include "job/isolation/mps.h"
#include "job/supervisor/gpu_obstacles.h"
#include "job/supervisor/job_containers.h"

namespace heddle::job {
namespace {

bool has_driver(const protocol::Gpu& gpu) {
  return isolation::driver_kind(gpu) != isolation::DriverKind::none;
}

bool is_open_to_everyone(const std::string& device) {
  struct stat status{};
  return ::stat(device.c_str(), &status) == 0 && (status.st_mode & 06U) == 06U;
}

/// `user` is as in `--user`.
bool is_root_user(const std::string& user) {
  return user.empty() || among(split(user, ':')[0], "root 0");
}

}  // namespace

const isolation::TrialResult& JobContainers::trial_of(const isolation::Engine& engine,
                                                      const protocol::Gpu& gpu,
                                                      bool as_ordinary_user) {
  const auto key = std::tuple(gpu.vendor, as_ordinary_user, engine.name());
  if (const auto known = trials_.find(key); known != trials_.end()) return known->second;
  // One GPU stands for all of its vendor, so it should be a healthy one.
  const auto quarantined = lease::read_quarantine();
  const auto gpus = gpus_.reachable();
  const auto healthy = std::ranges::find_if(gpus, [&](const auto& each) {
    return each.vendor == gpu.vendor && !quarantined.contains(each.id);
  });
  isolation::TrialResult result;
  try {
    result = isolation::try_container(engine, {spec_.isolation.records,
                                               isolation::empty_image(engine),
                                               {healthy == gpus.end() ? gpu : *healthy},
                                               as_ordinary_user});
  } catch (const Error& error) {
    result = {{}, error.what(), "remove that cause"};
  }
  return trials_[key] = std::move(result);
}

bool JobContainers::can_give_gpus(const isolation::Engine& engine) {
  const auto gpus = gpus_.reachable();
  return gpus.empty() || std::ranges::any_of(gpus, [&](const auto& gpu) {
           return !has_driver(gpu) || trial_of(engine, gpu, false).complaint.empty();
         });
}

std::string JobContainers::engine_obstacle(const protocol::Gpu& gpu, bool as_ordinary_user) {
  if (!has_driver(gpu) || trial_of(engine(), gpu, as_ordinary_user).complaint.empty()) return {};
  Strings failures;
  for (const auto& [key, result] : trials_) {
    const auto& [vendor, is_ordinary, name] = key;
    if (vendor == gpu.vendor && is_ordinary == as_ordinary_user && !result.complaint.empty())
      failures.push_back(cat(name, " fails (", result.complaint, "); ", result.remedy));
  }
  std::string other_way;
  if (!spec_.isolation.engine.empty()) {
    other_way = "; or remove the setting \"engine\", so that heddle tries the other engine too";
  } else if (failures.size() == 1 && engine().is_podman()) {
    other_way = "; or use Docker, with the setting \"engine: docker\"";
  }
  return cat("a container cannot be given the GPU ", printable(gpu.id), ": ", join(failures, ". "),
             other_way);
}

std::string JobContainers::obstacle(const protocol::Gpu& gpu, Role role) {
  // Docker's toolkit makes missing files by itself, so the trial decides whether they matter.
  isolation::make_required_files(gpu);
  if (gpu.vendor == protocol::kNvidia && spec_.isolation.untrusted &&
      isolation::has_mps_daemon(isolation::kUsualMpsFolder)) {
    return cat("NVIDIA's toolkit would give this untrusted job's container the MPS daemon in ",
               isolation::kUsualMpsFolder, "; stop that daemon, or start it with another ",
               isolation::kMpsVariable);
  }
  auto reason = mps_folder_for(role).empty() ? mps_obstacle(gpu) : "";
  return reason.empty() ? engine_obstacle(gpu, false) : reason;
}

std::string JobContainers::obstacle(const WantedContainers& wanted, const protocol::Gpu& gpu) {
  const auto check = [&](const ContainerSpec& container, Role role) {
    if (!isolation::wants_gpus(admit_options(container).options,
                               gpu_access(container, role, {gpu})))
      return std::string();
    prefers_gpus_ = true;
    return obstacle(gpu, role);
  };
  auto reason = wanted.job ? check(*wanted.job, Role::job) : "";
  for (const auto& service : wanted.services) {
    if (reason.empty()) reason = check(service, Role::service);
  }
  return reason;
}

// A service gets no mounts, and so not the machine's /dev/shm.
std::string JobContainers::mps_folder_for(Role role) const {
  return role == Role::service ? "" : isolation::shared_mps_folder(spec_.isolation);
}

bool JobContainers::narrows_gpus() const {
  return spec_.isolation.untrusted || !spec_.gpus.vendors.empty() || spec_.gpus.allocated;
}

isolation::GpuAccess JobContainers::gpu_access(const ContainerSpec& container, Role role,
                                               protocol::Gpus gpus) const {
  const auto visible = lookup(container.environment, "NVIDIA_VISIBLE_DEVICES");
  const bool asks = container.environment.contains("NVIDIA_VISIBLE_DEVICES") &&
                    (role == Role::job || !among(visible, "void none"));
  return {std::move(gpus), asks, role == Role::job, narrows_gpus()};
}

// On GitHub, too, an action has no options, and asks only through this variable.
bool JobContainers::action_wants_gpus(const std::string& image, const StringMap& environment) {
  const auto gpus = gpus_.grant().gpus;
  if (gpus.empty() || gpus[0].vendor != protocol::kNvidia || !has_driver(gpus[0])) return false;
  const std::string name = "NVIDIA_VISIBLE_DEVICES";
  auto value = lookup(environment, name);
  if (!environment.contains(name)) {
    for (const auto& line :
         words(inspect_image(image, "{{range .Config.Env}}{{println .}}{{end}}"), "\n")) {
      if (line.starts_with(name + '=')) value = line.substr(name.size() + 1);
    }
  }
  return !value.empty() && !among(value, "void none");
}

isolation::NvidiaOption JobContainers::insist_on_gpus(const protocol::Gpus& gpus, Role role,
                                                      const std::string& image,
                                                      const Strings& options) {
  for (const auto& gpu : gpus) {
    if (auto reason = obstacle(gpu, role); !reason.empty())
      throw isolation::IsolationUnavailable(reason);
  }
  if (!has_driver(gpus[0])) return isolation::NvidiaOption::gpus;
  // In the job's own container, the steps' process checks what its user may open.
  if (role != Role::job &&
      !std::ranges::all_of(isolation::required_files(gpus), is_open_to_everyone)) {
    auto user = inspect_image(image, "{{.Config.User}}");
    for (const auto& option : options) {
      if (option.starts_with("--user=")) user = without_prefix(option, "--user=");
    }
    if (auto reason = is_root_user(user) ? "" : engine_obstacle(gpus[0], true); !reason.empty())
      throw isolation::IsolationUnavailable(reason);
  }
  return trial_of(engine(), gpus[0], false).option;
}

void JobContainers::settle_mps(Launch& launch, Role role) const {
  if (const auto folder = mps_folder_for(role); !folder.empty()) {
    add_volume(launch, folder, folder);
    launch.add({cat("--env=", isolation::kMpsVariable, '=', folder)});
  } else if (isolation::has_mps_daemon(isolation::kUsualMpsFolder)) {
    // CUDA would find the daemon, and then hang or fail for want of its shared memory.
    launch.add({cat("--env=", isolation::kMpsVariable, "=/tmp/heddle-mps")});
  }
}

StringMap JobContainers::with_gpu_variables(StringMap environment, const Launch& launch,
                                            Role role) const {
  const auto leased = gpus_.grant().gpus;
  if (launch.gpus.empty() || leased.empty()) return environment;
  const bool confined = !launch.sees_all_devices && mps_folder_for(role).empty() &&
                        gpu::files_confine_to(leased, launch.gpus, true);
  gpu::confine(environment,
               launch.sees_all_devices ? leased : isolation::renumbered(leased, launch.gpus),
               {leased[0].vendor}, confined);
  return environment;
}

}  // namespace heddle::job
