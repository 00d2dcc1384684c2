#pragma once

#include <functional>
#include <string>

#include "protocol/channel.h"
#include "protocol/job_spec.h"

// The two processes on another host. Each returns its exit code.
namespace heddle::remote {

/// `heddle steward`: keeps the connection on standard input and output. If that ends or falls
/// silent, the guest's job is cancelled; if the guest dies, its processes are ended.
int serve_as_steward(const std::string& marker);

/// Runs a job as a worker does. The last argument is the socket for its `supply::Line`.
using JobRunner = std::function<void(protocol::Channel&, const protocol::JobSpec&, int)>;
/// `heddle guest`: carries out the `Mission` that its steward passes on.
int serve_as_guest(int socket, int supply_socket, const JobRunner& run_job);

}  // namespace heddle::remote
