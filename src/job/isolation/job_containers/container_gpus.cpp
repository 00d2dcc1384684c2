#include "job/isolation/job_containers/container_gpus.h"

#include <sys/stat.h>

#include <algorithm>

#include "gpu/devices/visibility.h"
#include "job/isolation/common/isolation_unavailable.h"
#include "job/isolation/gpus/devices.h"
#include "job/isolation/gpus/mps.h"

namespace heddle::isolation {
namespace {

bool is_open_to_everyone(const std::string& device) {
  struct stat status{};
  return ::stat(device.c_str(), &status) == 0 && (status.st_mode & 06U) == 06U;
}

/// `user` is as in `--user`.
bool is_root_user(const std::string& user) {
  return user.empty() || among(split(user, ':')[0], "root 0");
}

}  // namespace

std::string ContainerGpus::obstacle(const protocol::Gpu& gpu, ContainerRole role) {
  // Docker's toolkit makes missing files by itself, so the trial decides whether they matter.
  make_required_files({gpu});
  if (gpu.vendor == protocol::kNvidia && !job_.policy().host_mounts &&
      has_mps_daemon(kUsualMpsFolder)) {
    return cat("NVIDIA's toolkit would give this untrusted job's container the MPS daemon in ",
               kUsualMpsFolder, "; stop that daemon, or start it with another ", kMpsVariable);
  }
  auto reason = mps_folder_for(role).empty() ? mps_obstacle(gpu) : "";
  return reason.empty() ? engine_.gpu_obstacle(gpu, false) : reason;
}

// A service gets no mounts, and so not the machine's /dev/shm.
std::string ContainerGpus::mps_folder_for(ContainerRole role) const {
  return role == ContainerRole::service ? "" : shared_mps_folder(job_.spec.isolation);
}

bool ContainerGpus::narrows_requests() const {
  return !job_.policy().unleased_gpus || !job_.spec.gpus.vendors.empty() ||
         job_.spec.gpus.allocated;
}

GpuAccess ContainerGpus::access(const ContainerSpec& container, ContainerRole role,
                                protocol::Gpus gpus) const {
  const auto visible = lookup(container.environment, "NVIDIA_VISIBLE_DEVICES");
  const bool asks = container.environment.contains("NVIDIA_VISIBLE_DEVICES") &&
                    (role == ContainerRole::job || !among(visible, "void none"));
  return {std::move(gpus), asks, role == ContainerRole::job, narrows_requests()};
}

// On GitHub, too, an action has no options, and asks only through this variable.
bool ContainerGpus::action_wants_gpus(const std::string& image, const StringMap& environment) {
  const auto gpus = job_.gpus.grant().gpus;
  if (gpus.empty() || gpus[0].vendor != protocol::kNvidia || !has_driver(gpus[0])) return false;
  const std::string name = "NVIDIA_VISIBLE_DEVICES";
  auto value = lookup(environment, name);
  if (!environment.contains(name)) {
    for (const auto& line :
         words(engine_->inspect_image(image, "{{range .Config.Env}}{{println .}}{{end}}"), "\n")) {
      if (line.starts_with(name + '=')) value = line.substr(name.size() + 1);
    }
  }
  return !value.empty() && !among(value, "void none");
}

NvidiaOption ContainerGpus::require(const protocol::Gpus& gpus, ContainerRole role,
                                    const std::string& image, const Strings& options) {
  for (const auto& gpu : gpus) {
    if (auto reason = obstacle(gpu, role); !reason.empty()) throw IsolationUnavailable(reason);
  }
  if (!has_driver(gpus[0])) return NvidiaOption::gpus;
  // In the job's own container, the steps' process checks what its user may open.
  if (role != ContainerRole::job &&
      !std::ranges::all_of(required_files(gpus), is_open_to_everyone)) {
    auto user = engine_->inspect_image(image, "{{.Config.User}}");
    for (const auto& option : options) {
      if (option.starts_with("--user=")) user = without_prefix(option, "--user=");
    }
    if (auto reason = is_root_user(user) ? "" : engine_.gpu_obstacle(gpus[0], true);
        !reason.empty())
      throw IsolationUnavailable(reason);
  }
  return engine_.nvidia_option(gpus[0]);
}

void ContainerGpus::configure_mps(ContainerLaunch& launch, ContainerRole role) const {
  if (const auto folder = mps_folder_for(role); !folder.empty()) {
    volumes_.add_volume(launch, folder, folder);
    launch.add({cat("--env=", kMpsVariable, '=', folder)});
  } else if (has_mps_daemon(kUsualMpsFolder)) {
    // CUDA would find the daemon, and then hang or fail for want of its shared memory.
    launch.add({cat("--env=", kMpsVariable, "=/tmp/heddle-mps")});
  }
}

StringMap ContainerGpus::with_gpu_variables(StringMap environment, const ContainerLaunch& launch,
                                            ContainerRole role) const {
  const auto leased = job_.gpus.grant().gpus;
  if (launch.gpus.empty() || leased.empty()) return environment;
  const bool confined = !launch.sees_all_devices && mps_folder_for(role).empty() &&
                        gpu::files_confine_to(leased, launch.gpus, true);
  gpu::confine(environment, launch.sees_all_devices ? leased : renumbered(leased, launch.gpus),
               {leased[0].vendor}, confined);
  return environment;
}

}  // namespace heddle::isolation
