#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "job/isolation/interface/container_spec.h"
#include "protocol/supervisor_requests.h"
#include "support/os/fd.h"

namespace heddle::isolation {

/// The job supervisor's connections to a `heddle steps` that has been started.
struct StartedSteps {
  Fd channel;
  /// The steps reach caches and artifacts through this socket.
  Fd store;
  protocol::StepEnvironment environment;
};

enum class StepsEnd : std::uint8_t {
  /// The steps' process gave a result, and had ended all of the job's other processes.
  clean,
  /// The steps' process gave a result, but could not end some process.
  with_survivors,
  /// The steps' process died, was given up, or never started.
  without_result
};

/// Where a job's steps run. An implementation starts `heddle steps` there, which then starts every
/// step without the cost of entering again. choose_isolation.h picks the implementation.
///
/// Constructing an isolation changes nothing on the machine. Its methods throw
/// `IsolationUnavailable`, `Stopped` or `Error`.
class Isolation {
 public:
  Isolation() = default;
  Isolation(const Isolation&) = delete;
  Isolation& operator=(const Isolation&) = delete;
  virtual ~Isolation() = default;

  /// Returns why the steps could not compute on `gpu` here, or an empty string if they could.
  [[nodiscard]] virtual std::string gpu_obstacle(const protocol::Gpu& gpu) = 0;
  /// Returns whether the steps could open GPUs that are not the job's.
  [[nodiscard]] virtual bool exposes_other_gpus() const = 0;
  /// Returns whether the steps can reach the machine's MPS daemon, if there is one.
  [[nodiscard]] virtual bool reaches_mps() const = 0;

  /// Does ahead of `start` whatever does not need the job's lease.
  virtual void warm_up() {}
  /// Starts the job's services, and then the steps' process with its mounts and devices.
  [[nodiscard]] virtual StartedSteps start(const std::vector<ContainerSpec>& services) = 0;
  /// Throws the reason why the steps' process ended before it answered. `message` is what the job
  /// supervisor knows of that.
  [[noreturn]] virtual void throw_start_failure(const std::string& message) const;

  /// Returns a path of the job's workspace as the steps see it.
  [[nodiscard]] virtual std::string inside(const std::string& path) const { return path; }
  /// Returns whether the steps can load the host's shared libraries.
  [[nodiscard]] virtual bool sees_host_libraries() const { return true; }
  /// Returns the job's GPUs as the steps name them.
  [[nodiscard]] virtual protocol::GpuGrant grant() const = 0;

  /// Ends what the steps have left. Returns false if a process will outlive the job's containers.
  virtual bool stop(StepsEnd end) = 0;
};

/// Ends the descendants of this process unless the steps have done so, and spares the container
/// engines' daemons. Returns false if a process survives.
bool end_job_processes(StepsEnd end);

}  // namespace heddle::isolation
