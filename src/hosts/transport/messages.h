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
#include "protocol/channel.h"
#include "protocol/hosts.h"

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

  static void fields(auto& self, auto&& field) {
    field("count", self.count);
    field("description", self.description);
  }
};

/// The first `job` frame for a remote agent and its remote worker.
struct AgentRequest {
  enum class Purpose : std::uint8_t {
    /// The remote worker runs the `JobSpec` that follows.
    run_job,
    /// It sends a `HostReport`, and another whenever the report changes.
    watch,
    /// It sends one `Checkup`.
    check_up,
    /// It removes what dead jobs have left, and sends one `Cleanup`.
    clean_up,
  };

  Purpose purpose = Purpose::run_job;
  protocol::HostProfile profile;
  /// The remote proxy may stay silent for this many seconds.
  double timeout = 0;
  std::size_t concurrent_jobs = 0;
  /// This is set in a cluster, also for a job without GPUs.
  std::optional<AllocatedGpus> allocated_gpus;

  static void fields(auto& self, auto&& field) {
    field("purpose", self.purpose);
    field("profile", self.profile);
    field("timeout", self.timeout);
    field("concurrent_jobs", self.concurrent_jobs);
    field("allocated_gpus", self.allocated_gpus);
  }
};

/// The first `job` frame for a remote proxy. For a job, the `JobSpec` follows.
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

  static void fields(auto& self, auto&& field) {
    field("access", self.access);
    field("agent_request", self.agent_request);
    field("allowed_files", self.allowed_files);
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

  static constexpr std::string_view kType = "lost";
  std::string reason;
  Cause cause = Cause::unreached;

  static void fields(auto& self, auto&& field) {
    field("reason", self.reason);
    field("cause", self.cause);
  }
};

/// What a `note` frame holds.
using Note = std::variant<Connected, Remark, Lost, HostReport, Checkup, Cleanup>;

/// Sends the note and flushes the channel.
void send_note(protocol::Channel& channel, const Note& note);

/// This is the error for a host that sends a message which it may not send at that point.
constexpr const char* kOutOfTurn = "it sent a message out of turn";

// These functions are for protocol/codec.h.
[[nodiscard]] expr::Value encode(AgentRequest::Purpose purpose);
void decode(const expr::Value& from, AgentRequest::Purpose& into);
[[nodiscard]] expr::Value encode(Lost::Cause cause);
void decode(const expr::Value& from, Lost::Cause& into);

}  // namespace heddle::hosts
