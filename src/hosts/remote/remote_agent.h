#pragma once

#include <functional>
#include <string>

#include "protocol/channel.h"
#include "protocol/job_spec.h"

// The two processes on another host. Each returns its exit code.
namespace heddle::hosts {

/// `heddle remote-agent`: keeps the connection on standard input and output. If that ends or falls
/// silent, the remote worker's job is cancelled; if the remote worker dies, its processes are
/// ended.
int run_remote_agent(const std::string& marker);

/// Runs a job as a worker does. The last argument is the socket for its
/// `file_transfer::FileClient`.
using JobRunner = std::function<void(protocol::Channel&, const protocol::JobSpec&, int)>;
/// `heddle remote-worker`: carries out the `AgentRequest` that its remote agent passes on.
int run_remote_worker(int socket, int file_socket, const JobRunner& run_job);

}  // namespace heddle::hosts
