#include "job/isolation/interface/isolated_job.h"

#include "gpu/devices/visibility.h"
#include "job/isolation/gpus/devices.h"
#include "job/isolation/gpus/mps.h"
#include "support/base/digest.h"
#include "support/os/files.h"

namespace heddle::isolation {

std::vector<protocol::Mount> IsolatedJob::local_repositories() const {
  std::vector<protocol::Mount> mounts;
  for (const auto& [name, folder] : spec.local_repositories) {
    if (!folder.empty()) mounts.push_back({folder, true});
  }
  return mounts;
}

std::string IsolatedJob::make_tool_cache(const std::string& kind) const {
  auto folder = workspace.drafts() + "/tools";  // This folder ends with the job.
  if (policy().shared_state) {
    make_directories(spec.workspace.tool_cache, kPrivateFolder);
    folder = cat(spec.workspace.tool_cache, '/',
                 folder_name_for(file_name(kind.empty() ? "runner" : kind), kind));
  }
  make_directories(folder);
  return folder;
}

protocol::StepEnvironment IsolatedJob::host_environment() const {
  return {.workspace = workspace.path(),
          .temp = workspace.temp(),
          .scratch = workspace.scratch(),
          .gpus = gpus.grant(),
          .gpu_files = required_files(gpus.reachable())};
}

std::string IsolatedJob::shared_mps_folder() const {
  const auto reachable = gpus.reachable();
  const bool has_nvidia = !reachable.empty() && reachable[0].vendor == protocol::kNvidia;
  return has_nvidia ? isolation::shared_mps_folder(spec.isolation) : "";
}

protocol::GpuGrant IsolatedJob::confined_grant(bool by_engine) const {
  auto grant = gpus.grant();
  // Under MPS, a number would count the server's GPUs.
  grant.confined =
      shared_mps_folder().empty() && gpu::files_confine_to(grant.gpus, gpus.reachable(), by_engine);
  grant.gpus = renumbered(std::move(grant.gpus), gpus.reachable());
  return grant;
}

}  // namespace heddle::isolation
