// Whether a job can use its GPUs in its place, and how it names them there.

#include <algorithm>

#include "gpu/devices/visibility.h"
#include "job/isolation/devices.h"
#include "job/isolation/isolation_unavailable.h"
#include "job/isolation/mps.h"
#include "job/supervisor/gpu_obstacles.h"
#include "job/supervisor/job_isolation.h"

namespace heddle::job {

std::string JobIsolation::obstacle(const WantedContainers& wanted, const gpu::Gpu& gpu) {
  const bool sandboxed = !wanted.job && spec_.isolation.kind == protocol::kSandbox;
  const auto reason = sandboxed ? sandbox_obstacle(spec_, gpu) : "";
  return reason.empty() ? containers_.obstacle(wanted, gpu) : reason;
}

void JobIsolation::warn_of_gpu_variables() {
  const auto given = grant();
  auto warning = gpu::visibility_warning(given.gpus, spec_.gpus.vendors, given.confined);
  if (!warning.empty()) log_.warn(std::move(warning));
}

void JobIsolation::check_gpus_are_apart() const {
  const auto gpus = gpus_.reachable();
  if (!isolation::would_open_others(gpus, in_container_)) return;
  if (isolation::driver_kind(gpus[0]) == isolation::DriverKind::wsl) {
    throw isolation::IsolationUnavailable(
        "an untrusted job gets only its own GPUs, and under WSL2 one device file opens them all; "
        "run it on another host");
  }
  throw isolation::IsolationUnavailable(
      cat("an untrusted job gets only the device files of its own GPUs, and no driver tells "
          "which is that of ",
          printable(gpus[0].id),
          spec_.gpus.allocated ? "" : "; declare GPUs by the ids that their driver gives them"));
}

std::string JobIsolation::mps_folder() const {
  const auto gpus = gpus_.reachable();
  return !gpus.empty() && gpus[0].vendor == gpu::kNvidia
             ? isolation::shared_mps_folder(spec_.isolation)
             : "";
}

void JobIsolation::mention_mps() const {
  const auto gpus = gpus_.reachable();
  if (gpus.empty() || gpus[0].vendor != gpu::kNvidia || isolation::mps_folder().empty()) return;
  const bool reaches = !(in_container_ || has_own_devices_) || !mps_folder().empty();
  log_.line(cat("This machine runs MPS, and this job's CUDA programs ",
                reaches ? "go through it" : "use their GPU without it"));
}

bool JobIsolation::keeps_slurms_devices() const {
  const auto is_known = [](const auto& gpu) { return !gpu.node.empty(); };
  return spec_.gpus.allocated &&
         !(spec_.isolation.untrusted && std::ranges::all_of(gpus_.reachable(), is_known));
}

protocol::GpuGrant JobIsolation::grant() const {
  auto grant = gpus_.grant();
  if (has_own_devices_ && (in_container_ || !keeps_slurms_devices())) {
    // Under MPS, a number would count the server's GPUs.
    grant.confined =
        mps_folder().empty() && gpu::files_confine_to(grant.gpus, gpus_.reachable(), in_container_);
    grant.gpus = isolation::renumbered(std::move(grant.gpus), gpus_.reachable());
  }
  return grant;
}

}  // namespace heddle::job
