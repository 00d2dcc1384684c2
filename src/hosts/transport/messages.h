#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>

#include "hosts/doctor/checkup.h"
#include "hosts/file_transfer/file_server.h"
#include "hosts/local/dead_jobs.h"
#include "hosts/local/host_report.h"
#include "protocol/hosts.h"
#include "protocol/worker_messages.h"
#include "support/base/fields.h"

// Four processes carry work to another host. The *remote proxy* runs here, opens the connection,
// and looks like a job supervisor to the coordinator. The *remote agent* is the other end, and does
// nothing but keep the connection. It starts a *remote worker*, which supervises the job or
// inspects the host. A *file server* runs here for each thing that the job asks for.
namespace heddle::hosts {

/// The GPUs that a cluster gives to a job in place of a lease.
struct AllocatedGpus {
  std::size_t count = 0;
  /// This is what the cluster says about each of them. It is used where no driver answers.
  gpu::Gpu description;

  HEDDLE_FIELDS(count, description)
};

/// The first message for a remote agent and its remote worker.
struct AgentRequest {
  enum class Purpose : std::uint8_t {
    /// The remote worker runs the `JobSpec` that follows.
    run_job,
    /// The remote worker sends a `HostReport`, and another whenever the report changes.
    watch,
    /// The remote worker sends one `Checkup`.
    check_up,
    /// The remote worker removes what dead jobs have left, and sends one `Cleanup`.
    clean_up,
  };

  Purpose purpose = Purpose::run_job;
  protocol::HostProfile profile;
  /// The remote proxy may stay silent for this many seconds.
  double timeout = 0;
  std::size_t concurrent_jobs = 0;
  /// This is set in a cluster, also for a job without GPUs.
  std::optional<AllocatedGpus> allocated_gpus;

  HEDDLE_MESSAGE("agent-request", purpose, profile, timeout, concurrent_jobs, allocated_gpus)
};

/// The first message for a remote proxy. For a job, the `JobSpec` follows.
struct ProxyRequest {
  protocol::Access access;
  AgentRequest agent_request;
  file_transfer::AllowedFiles allowed_files;
  /// A cluster is asked for these GPUs.
  gpu::GpuRequirement gpus;
  std::string job_id;
  /// The job will run again if a cluster interrupts it.
  bool may_retry = false;
  /// The host is a rented instance, so whatever a job leaves there goes with the instance.
  bool is_rented = false;
  protocol::Owner owner;

  HEDDLE_MESSAGE("proxy-request", access, agent_request, allowed_files, gpus, job_id, may_retry,
                 is_rented, owner)
};

/// The job has been handed to its host.
struct Connected {
  HEDDLE_MESSAGE("connected")
};

struct Remark {
  std::string text;

  HEDDLE_MESSAGE("remark", text)
};

/// A remote proxy's last message, in place of the job's result. The reason names the host.
struct Lost {
  enum class Cause : std::uint8_t {
    /// The host never got the job, so nothing has run.
    unreached,
    /// The job began, and then it or its connection broke down.
    failed,
    /// The job was taken away through no fault of its own. Nothing of it remains, and it should
    /// run again.
    interrupted,
    /// The host ended the job at its time limit.
    timed_out,
  };

  std::string reason;
  Cause cause = Cause::unreached;

  HEDDLE_MESSAGE("lost", reason, cause)
};

[[nodiscard]] constexpr std::string_view names_of(AgentRequest::Purpose /*purpose*/) {
  return "job watch checkup cleanup";
}
[[nodiscard]] constexpr std::string_view names_of(Lost::Cause /*cause*/) {
  return "unreached failed interrupted timed-out";
}

/// What a remote proxy gets from a host that runs its job.
using FromRemoteJob = protocol::FromSupervisor<Remark>;
/// What the coordinator gets from a job's job supervisor or remote proxy.
using FromWorker = protocol::FromSupervisor<Connected, Remark, Lost>;
/// What the coordinator gets from a remote proxy that watches a host.
using FromWatcher = std::variant<HostReport, Remark, Lost>;

/// Returns what a host has sent about itself. Throws `Error` for any other message, with the
/// host's own words if it has sent a `Remark` instead.
template <typename Report>
[[nodiscard]] Report read_report(const protocol::Frame& frame) {
  if (frame.is<Remark>()) throw Error(printable(frame.as<Remark>().text));
  return frame.as<Report>();
}

}  // namespace heddle::hosts
