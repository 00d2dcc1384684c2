#pragma once

#include <memory>
#include <optional>

#include "job/isolation/interface/isolation.h"
#include "job/isolation/job_containers/job_containers.h"

// The one place that decides where a job's steps run. Each implementation has a file beside this.
namespace heddle::isolation {

/// `container` is the job's own, if it has one. The result refers to `job` and `containers`.
[[nodiscard]] std::unique_ptr<Isolation> choose_isolation(
    const IsolatedJob& job, JobContainers& containers,
    const std::optional<ContainerSpec>& container);

/// Returns whether the job gets the sandbox, however its expressions evaluate.
[[nodiscard]] bool is_surely_sandboxed(const protocol::JobSpec& spec);

[[nodiscard]] std::unique_ptr<Isolation> make_no_isolation(const IsolatedJob& job,
                                                           JobContainers& containers);
[[nodiscard]] std::unique_ptr<Isolation> make_sandbox_isolation(const IsolatedJob& job,
                                                                JobContainers& containers);
[[nodiscard]] std::unique_ptr<Isolation> make_container_isolation(const IsolatedJob& job,
                                                                  JobContainers& containers,
                                                                  ContainerSpec container);

}  // namespace heddle::isolation
