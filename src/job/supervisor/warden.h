#pragma once

#include "protocol/channel.h"
#include "protocol/job_spec.h"

// The half of a worker that stays outside the job's sandbox or container. It keeps the job's time,
// holds its slot and GPUs, sets up its place, and does for the steps what they cannot do inside.
namespace heddle::warden {

/// Runs one job, and reports on `channel`. `supply_socket` is for a `supply::Line`, or -1 on the
/// coordinator's machine.
void run_job(protocol::Channel& channel, const protocol::JobSpec& spec, int supply_socket);

/// `heddle worker`: speaks the protocol on that socket, and returns the process's exit code.
int serve_one_job(int socket);

}  // namespace heddle::warden
