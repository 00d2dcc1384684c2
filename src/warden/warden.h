#pragma once

// The half of a worker that stays outside the job's sandbox or container. It keeps the job's time,
// holds its slot and GPUs, sets up its place, and does for the steps what they cannot do inside.
namespace heddle::warden {

/// Speaks the protocol on these descriptors, runs one job, and returns the process's exit code.
int serve_one_job(int in, int out);

}  // namespace heddle::warden
