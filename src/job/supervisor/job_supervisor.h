#pragma once

#include "protocol/channel.h"
#include "protocol/job_spec.h"

// The half of a worker that stays outside the job's sandbox or container. It keeps the job's time,
// holds its slot and GPUs, sets up its isolation, and does for the steps what they cannot do
// inside.
namespace heddle::job {

/// Runs one job, and reports on `channel`. `file_socket` is for a `file_transfer::FileClient`, or
/// -1 on the coordinator's machine.
void run_job(protocol::Channel& channel, const protocol::JobSpec& spec, int file_socket);

/// `heddle job-supervisor`: speaks the protocol on that socket, and returns the process's exit
/// code.
int run_job_supervisor(int socket);

}  // namespace heddle::job
