#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>

#include "hosts/dispatch/host_report.h"
#include "hosts/dispatch/local_host.h"
#include "hosts/doctor/checkup.h"
#include "hosts/file_transfer/file_server.h"

// Four processes carry work to another host. The *remote proxy* runs here, starts `ssh` or `srun`,
// and looks like a worker to the coordinator. The *remote agent* is the other end, and does nothing
// but keep the connection. It starts a *remote worker*, which does the work: as a job's job
// supervisor, or by looking at the host. A *file server* runs here for each thing that the job asks
// for.
namespace heddle::hosts {

/// What a remote worker is there for.
constexpr std::string_view kRunJob = "job";
/// A `HostReport`, and another whenever that changes.
constexpr std::string_view kWatch = "watch";
constexpr std::string_view kCheckUp = "checkup";
constexpr std::string_view kCleanUp = "cleanup";

/// The first `job` frame for a remote agent and its remote worker. For a job, the `JobSpec`
/// follows.
struct AgentRequest {
  std::string purpose;
  protocol::HostProfile profile;
  /// How many seconds the remote proxy may stay silent.
  double timeout = 0;
  std::size_t concurrent_jobs = 0;
  /// Under Slurm: the GRES that the job has, or an empty string for none.
  std::optional<std::string> gres;

  static void fields(auto& self, auto&& field) {
    field("purpose", self.purpose);
    field("profile", self.profile);
    field("timeout", self.timeout);
    field("concurrent_jobs", self.concurrent_jobs);
    field("gres", self.gres);
  }
};

/// The first `job` frame for a remote proxy. For a job, the `JobSpec` follows.
struct ProxyRequest {
  protocol::Access access;
  AgentRequest agent_request;
  file_transfer::AllowedFiles grant;
  /// For Slurm.
  gpu::GpuRequirement gpus;
  std::string job_id;
  /// If Slurm takes the job away, it will run again.
  bool may_retry = false;
  /// Whatever is left on an instance goes with it.
  bool is_rented = false;
  protocol::Owner owner;

  static void fields(auto& self, auto&& field) {
    field("access", self.access);
    field("mission", self.agent_request);
    field("grant", self.grant);
    field("gpus", self.gpus);
    field("job_id", self.job_id);
    field("may_retry", self.may_retry);
    field("is_rented", self.is_rented);
    field("owner", self.owner);
  }
};

/// The job has been handed to its host.
struct Connected {
  static constexpr std::string_view kType = "connected";

  static void fields(auto& /*self*/, auto&& /*field*/) {}
};

struct Remark {
  static constexpr std::string_view kType = "remark";
  std::string text;

  static void fields(auto& self, auto&& field) { field("text", self.text); }
};

/// A remote proxy's last word, in place of the job's result. The reason names the host.
struct Lost {
  static constexpr std::string_view kType = "lost";
  std::string reason;
  /// If not, nothing has run.
  bool was_connected = false;
  /// The job was taken away through no fault of its own, and nothing of it remains.
  bool retry = false;
  bool timed_out = false;

  static void fields(auto& self, auto&& field) {
    field("reason", self.reason);
    field("was_connected", self.was_connected);
    field("retry", self.retry);
    field("timed_out", self.timed_out);
  }
};

/// What a `note` frame holds.
using Note = std::variant<Connected, Remark, Lost, HostReport, Checkup, Cleanup>;

}  // namespace heddle::hosts
