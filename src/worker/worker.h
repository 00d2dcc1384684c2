#pragma once

namespace heddle::worker {

/// The main function of a worker process: reads one job from `in`, runs it and reports on `out`.
/// The exit code says only whether the protocol was followed.
int serve_one_job(int in, int out);

}  // namespace heddle::worker
