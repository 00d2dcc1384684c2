#pragma once

#include "job/isolation/job_containers/job_containers.h"
#include "job/supervisor/file_staging.h"

// A GPU should not stand idle while a job waits for a network.
namespace heddle::job {

/// Returns whether the job will lease GPUs, and has images or actions to get first.
[[nodiscard]] bool has_downloads_before_lease(const protocol::JobSpec& spec);

/// Fetches the actions that GitHub fetches at a job's start, nested ones too, and pulls or builds
/// their images. What fails is left for the step, which may never run. Throws only `Stopped`.
void prefetch_actions(const protocol::JobSpec& spec, const Workspace& workspace,
                      FileStaging& file_staging, isolation::JobContainers& containers, JobLog& log);

}  // namespace heddle::job
