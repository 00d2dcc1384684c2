#pragma once

#include <memory>
#include <string>
#include <thread>

#include "hosts/file_transfer/file_client.h"
#include "job/isolation/sandbox_network.h"
#include "job/supervisor/job_containers.h"
#include "storage/store.h"

namespace heddle::job {

/// Where a job's steps run: directly on the host, in the sandbox or in a container. In each it
/// starts `heddle steps`, which then starts every step without the cost of entering again.
class JobIsolation {
 public:
  /// `line` is null on the coordinator's machine.
  JobIsolation(const protocol::JobSpec& spec, const Workspace& workspace, JobLease& gpus,
               const file_transfer::FileClient* line, StepsRelay& relay, JobLog& log);
  JobIsolation(const JobIsolation&) = delete;
  JobIsolation& operator=(const JobIsolation&) = delete;
  /// Waits until the sandbox is gone, which takes some milliseconds after `leave`.
  ~JobIsolation();

  /// Whether it is known, before the job has its GPUs, which devices its sandbox will get.
  [[nodiscard]] static bool can_warm_up(const protocol::JobSpec& spec);
  /// Starts the sandbox while the job still waits, so that a freed GPU does not stand idle for
  /// that.
  void warm_up();
  /// Before the lease: chooses an engine, passes over the GPUs that the job could not use here, and
  /// gets the images of its container and services. Throws as `enter` does.
  void prepare();
  [[nodiscard]] JobContainers& containers() { return containers_; }
  /// Starts the services and the steps. Throws `IsolationUnavailable`, `Stopped` or `Error`.
  void enter();
  /// Ends whatever is left, and adds to `finished` if that fails. False if processes survive.
  bool leave(protocol::JobFinished& finished);

  /// A path of the host, and the job's GPUs, as the steps see them.
  [[nodiscard]] std::string inside(const std::string& path) const;
  [[nodiscard]] protocol::GpuGrant grant() const;
  /// Once the job has its GPUs.
  void warn_of_gpu_variables();
  /// Returns its exit code.
  int run_action(protocol::RunContainer action);

 private:
  [[nodiscard]] protocol::StepEnvironment step_environment() const;
  [[nodiscard]] Command sandboxed() const;
  /// Why the job could not compute on `gpu` here; empty if it could.
  [[nodiscard]] std::string obstacle(const WantedContainers& wanted, const gpu::Gpu& gpu);
  /// Empty unless the job has NVIDIA GPUs, and even if confined can use the machine's MPS daemon.
  [[nodiscard]] std::string mps_folder() const;
  void mention_mps() const;
  /// Throws `IsolationUnavailable` if the job would reach GPUs beyond its lease.
  void check_gpus_are_apart() const;
  /// Whether the sandbox leaves it to Slurm which GPUs the job can open.
  [[nodiscard]] bool keeps_slurms_devices() const;
  void choose_tool_cache(const std::string& kind);
  void start_process(bool confined);
  void connect_process(const protocol::StepEnvironment& step_environment, bool confined);
  void start_container(const ContainerSpec& container, protocol::StepEnvironment step_environment);
  void serve_store(Fd socket);

  const protocol::JobSpec& spec_;
  const Workspace& workspace_;
  JobLease& gpus_;
  const file_transfer::FileClient* file_client_;
  StepsRelay& relay_;
  JobLog& log_;
  /// Of an untrusted job's sandbox. `containers_` forward ports to it, so it must outlive them.
  std::optional<isolation::SandboxNetwork> network_;
  JobContainers containers_;
  bool in_container_ = false;
  bool has_own_devices_ = false;
  /// Each kind of place has its own, since what is built in one need not run in another.
  std::string tool_cache_;
  pid_t steps_pid_ = 0;
  bool steps_know_job_ = false;
  /// Until the relay takes it over.
  Fd channel_;
  MemoryFile complaints_;
  Fd store_socket_;
  std::thread store_server_;
};

}  // namespace heddle::job
