#include "job/isolation/choose_isolation.h"

namespace heddle::isolation {

std::unique_ptr<Isolation> choose_isolation(const IsolatedJob& job, JobContainers& containers,
                                            const std::optional<ContainerSpec>& container) {
  if (container) return make_container_isolation(job, containers, *container);
  if (job.spec.isolation.kind == protocol::IsolationKind::none && job.policy().unconfined)
    return make_no_isolation(job, containers);
  return make_sandbox_isolation(job, containers);
}

bool is_surely_sandboxed(const protocol::JobSpec& spec) {
  return spec.isolation.kind == protocol::IsolationKind::sandbox && spec.isolation.image.empty() &&
         !spec.program.container;
}

}  // namespace heddle::isolation
