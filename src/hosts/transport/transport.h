#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "hosts/transport/cluster_traits.h"
#include "hosts/transport/connection.h"
#include "hosts/transport/messages.h"
#include "hosts/transport/remote_job_record.h"
#include "support/ledger/ledger.h"

namespace heddle::hosts {

/// What a job needs from its host. Only a cluster looks at more than `access`.
struct SessionRequest {
  protocol::Access access;
  gpu::GpuRequirement gpus;
  /// The job may take this long.
  double seconds = 0;
  /// The id from the workflow and a random token make up the job's name in the cluster.
  std::string job_id;
  std::string token;
  /// This names the job for people.
  std::string holder;
};

/// Receives what a session has to say to the user while its job waits.
struct SessionListener {
  std::function<void(const std::string& text)> on_remark;
  /// This is called again whenever the reason changes.
  std::function<void(const std::string& reason)> on_waiting;
  std::function<void(double seconds)> on_waited;
};

/// What a cluster holds for one job until it is released.
struct Reservation {
  /// `kind` and `details` make up the record on the ledger that `Transport::release` gets if the
  /// run dies.
  std::string kind;
  expr::Value details;
  /// These environment variables chose the cluster. Recovery needs them to reach the job's node.
  StringMap variables;
  AllocatedGpus gpus;
};

/// One job's use of a host, from the first attempt to connect until the host is released. The
/// default methods suit a host that has no queue and holds nothing for the job.
class TransportSession {
 public:
  TransportSession() = default;
  TransportSession(const TransportSession&) = delete;
  TransportSession& operator=(const TransportSession&) = delete;
  virtual ~TransportSession() = default;

  /// Returns what `launcher` is going to reserve, so that it can be put on the ledger first.
  [[nodiscard]] virtual std::optional<Reservation> reservation() const { return std::nullopt; }
  /// Returns how the next attempt starts a shell on the host.
  [[nodiscard]] virtual ShellLauncher launcher() const = 0;

  /// Reports why the job waits, and keeps the connection from giving up meanwhile. Returns when to
  /// call this again. Throws `Error` if the wait would have no end.
  virtual Instant follow_queue(HostConnection& /*connection*/) { return kNever; }
  /// Returns how many seconds to wait before another attempt, after one that failed before the host
  /// answered. Returns nothing if another attempt would not help.
  [[nodiscard]] virtual std::optional<double> retry_pause(HostConnection& connection) = 0;
  /// Ends the wait, because the host is about to get the job.
  virtual void begin() {}
  /// Ends the wait if the job never began.
  virtual void leave_queue() {}

  /// Returns the message for a connection that failed with `error`, with its cause and remedy.
  [[nodiscard]] virtual std::string explain_failure(const HostConnection& /*connection*/,
                                                    const std::string& error) const {
    return error;
  }
  /// Returns the message for a job that could not be set up where it landed.
  [[nodiscard]] virtual std::string explain_unfit_node(const std::string& message) const {
    return message;
  }
  /// Returns the reason if the host has paused a silent job and is going to resume it.
  [[nodiscard]] virtual std::optional<std::string> explain_silence() const { return std::nullopt; }
  /// Returns a `Lost` message if the host itself has ended the job. A cluster does that with
  /// signals, which look like a failed step or a cancel to the job, or even make a step succeed. So
  /// this overrules the job's own result. It may close the connection.
  [[nodiscard]] virtual std::optional<Lost> explain_end(HostConnection& /*connection*/) const {
    return std::nullopt;
  }

  /// Gives up the reservation, and returns once it is gone. Throws `Error`.
  virtual void release() {}
};

/// One way of reaching hosts. A transport has no state. hosts/kinds lists all of them.
class Transport {
 public:
  Transport() = default;
  Transport(const Transport&) = delete;
  Transport& operator=(const Transport&) = delete;
  virtual ~Transport() = default;

  /// Returns whether the settings of a host ask for this transport.
  [[nodiscard]] virtual bool reaches(const protocol::Access& access) const = 0;
  /// Returns nothing for a single machine, where heddle's own queue grants slots and GPUs. This
  /// reads only the settings.
  [[nodiscard]] virtual std::optional<ClusterTraits> cluster_traits(
      const protocol::Access& access) const = 0;

  /// Prepares a session, which reserves nothing until its launcher runs. Throws `Error`.
  [[nodiscard]] virtual std::unique_ptr<TransportSession> open(const SessionRequest& request,
                                                               SessionListener listener) const = 0;

  /// Returns what `heddle doctor` says about the host. A host that cannot be reached is a finding.
  [[nodiscard]] virtual Checkup check(const protocol::Access& access,
                                      const protocol::HostProfile& profile) const = 0;

  /// Releases the `Reservation` that a dead run left on the ledger, and returns a sentence that
  /// says so. Returns nothing if the record is not this transport's. Throws `Error`.
  [[nodiscard]] virtual std::optional<std::string> release(const ledger::Record& record) const = 0;
  /// Removes what dead jobs have left on the machine that the record names. Returns nothing if one
  /// of `interrupts` becomes readable first. Throws `Error`.
  [[nodiscard]] virtual std::optional<Cleanup> clean_up(
      const RemoteJobRecord& record, const std::vector<int>& interrupts) const = 0;
};

}  // namespace heddle::hosts
