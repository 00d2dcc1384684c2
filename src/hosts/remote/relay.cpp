#include "hosts/remote/relay.h"

#include <sys/wait.h>

#include <algorithm>
#include <csignal>

#include "hosts/remote/job_filter.h"
#include "hosts/transport/tunnel.h"
#include "protocol/deadlines.h"
#include "support/base/units.h"
#include "support/os/files.h"
#include "support/os/sockets.h"

namespace heddle::hosts {
namespace {

using protocol::Frame;
using Interrupt = std::variant<protocol::Cancel, protocol::Abort>;

/// Moves what can be moved. Returns true if a signal or the coordinator's death asks for a cancel.
bool pump(Tunnel& tunnel, const RelayEnds& ends, Instant deadline) {
  tunnel.pump({ends.signals.fd(), ends.connection.errors_fd()}, deadline);
  ends.connection.read_errors();
  return ends.signals.take() != 0 || !tunnel.near_is_open();
}

std::string describe_silence(const HostConnection& connection) {
  return "the worker has been silent for " + format_duration(connection.timeout());
}

/// Shows the coordinator how much of the sources, actions and artifacts has been transferred.
class TransferProgress {
 public:
  void update(std::size_t bytes, protocol::Channel& coordinator) {
    constexpr double kInterval = 0.2;
    if (bytes < kMebibyte) bytes = 0;
    if (bytes == shown_ || (bytes > 0 && now() < shown_at_ + kInterval)) return;
    shown_ = bytes;
    shown_at_ = now();
    coordinator.send(protocol::Progress{bytes == 0 ? "" : "transferred", bytes});
  }

 private:
  std::size_t shown_ = 0;
  Instant shown_at_ = 0;
};

/// The processes that answer a job's requests for files.
class FileServers {
 public:
  explicit FileServers(const file_transfer::AllowedFiles& allowed) : allowed_(allowed) {}
  FileServers(const FileServers&) = delete;
  FileServers& operator=(const FileServers&) = delete;

  // Until a process is reaped, its pid names its own group and no other.
  ~FileServers() {
    for (const pid_t pid : pids_) {
      ::kill(-pid, SIGTERM);
      ::waitpid(pid, nullptr, 0);
    }
  }

  /// Returns the socket for one request. Throws `Error`.
  [[nodiscard]] Fd start() {
    constexpr std::size_t kMost = 32;
    std::erase_if(pids_, [](pid_t pid) { return ::waitpid(pid, nullptr, WNOHANG) != 0; });
    if (pids_.size() >= kMost) throw Error("it asked for too many things at once");
    auto [ours, theirs] = SocketPair::open();
    pids_.push_back(spawn(own_command("file-server"), {theirs.get()}, Grouping::own_group));
    protocol::Channel(ours.get(), ours.get()).send_now(allowed_);
    return std::move(ours);
  }

 private:
  const file_transfer::AllowedFiles& allowed_;
  std::vector<pid_t> pids_;
};

class JobRelay {
 public:
  JobRelay(const RelayEnds& ends, const ProxyRequest& request, protocol::JobSpec spec,
           const TransportSession& session)
      : ends_(ends),
        request_(request),
        session_(session),
        spec_(std::move(spec)),
        filter_(spec_, printable(request.access.name), ends.coordinator),
        file_servers_(request.allowed_files),
        tunnel_(host(), ends.coordinator, ends.connection.timeout(),
                {[this](const Frame& frame) { from_host(frame); },
                 [this](const Frame& frame) { from_coordinator(frame); },
                 [this] { return file_servers_.start(); }}) {}

  RelayOutcome run() && {
    host().send(request_.agent_request);
    host().send(spec_);
    ends_.coordinator.send_now(Connected());
    try {
      while (!filter_.result() && tunnel_.far_is_open()) step();
    } catch (const Error& error) {
      outcome_.failure = error.what();
    }
    outcome_.result = filter_.result();
    return std::move(outcome_);
  }

 private:
  [[nodiscard]] protocol::Channel& host() const { return ends_.connection.channel(); }

  // Time in which this end does not listen to the host does not count against the job.
  void step() {
    const Instant before = now();
    const bool congested = tunnel_.is_congested();
    const auto deadline = congested ? kNever : std::min(give_up_at_, filter_.deadline());
    if (pump(tunnel_, ends_, deadline) && !outcome_.cancelled)
      from_coordinator({protocol::Cancel::kType, 0, protocol::pack(protocol::Cancel())});
    progress_.update(tunnel_.bytes_streamed(), ends_.coordinator);
    if (congested) filter_.allow(now() - before);
    if (!filter_.result() && now() >= deadline) throw Error("the job did not end in time");
    if (tunnel_.is_silent()) handle_silence();
  }

  void handle_silence() {
    const auto reason = session_.explain_silence();
    if (!reason) {
      outcome_.stage = RelayOutcome::Stage::host_silent;
      throw Error(describe_silence(ends_.connection));
    }
    if (!std::exchange(is_paused_, true))
      ends_.coordinator.send_now(Remark{cat(printable(request_.access.name), ": ", *reason)});
    tunnel_.excuse_silence();
    filter_.allow(ends_.connection.timeout());
  }

  void from_coordinator(const Frame& frame) {
    // After a cancel, the host gets this long beyond the job's own time for cleaning up.
    constexpr double kCancelSeconds = 60;
    host().send(frame);
    if (!frame.is<Interrupt>()) return;
    outcome_.cancelled = true;
    const double seconds = frame.is<protocol::Abort>()
                               ? protocol::kRemoteAbortSeconds
                               : spec_.program.cleanup_seconds + kCancelSeconds;
    give_up_at_ = std::min(give_up_at_, now() + seconds);
  }

  void from_host(const Frame& frame) {
    is_paused_ = false;
    if (frame.is<protocol::CoordinatorRequest>() && !tunnel_.near_is_open() && !filter_.result()) {
      host().send(protocol::Reply{.error = "the run has died"});
    } else {
      filter_.take(frame);
    }
  }

  RelayEnds ends_;
  const ProxyRequest& request_;
  const TransportSession& session_;
  protocol::JobSpec spec_;
  JobFilter filter_;
  FileServers file_servers_;
  Tunnel tunnel_;
  TransferProgress progress_;
  RelayOutcome outcome_{RelayOutcome::Stage::job_sent};
  Instant give_up_at_ = kNever;
  /// The user has been told that the host has paused the job.
  bool is_paused_ = false;
};

HostReport checked_report(const Frame& frame) {
  constexpr std::size_t kMostReportedGpus = 1024;
  auto report = read_report<HostReport>(frame);
  if (report.inventory.gpus.size() > kMostReportedGpus) throw Error(protocol::kOutOfTurn);
  return report;
}

}  // namespace

RelayOutcome relay_job(const RelayEnds& ends, const ProxyRequest& request, protocol::JobSpec spec,
                       const TransportSession& session) {
  return JobRelay(ends, request, std::move(spec), session).run();
}

RelayOutcome relay_reports(const RelayEnds& ends, const AgentRequest& request) {
  // A driver can take a while to wake its GPUs.
  constexpr double kFirstReportTimeouts = 3;
  RelayOutcome outcome;
  Instant first_report_due = now() + (kFirstReportTimeouts * ends.connection.timeout());
  auto& host = ends.connection.channel();
  Tunnel tunnel(host, ends.coordinator, ends.connection.timeout(),
                {[&](const Frame& frame) {
                   ends.coordinator.send_now(checked_report(frame));
                   first_report_due = kNever;
                 },
                 [&](const Frame& frame) { outcome.cancelled |= frame.is<Interrupt>(); },
                 []() -> Fd { throw Error("it asked for files out of turn"); }});
  host.send(request);
  try {
    while (tunnel.far_is_open() && !outcome.cancelled) {
      if (pump(tunnel, ends, first_report_due)) outcome.cancelled = true;
      if (now() >= first_report_due)
        throw Error("it does not get to tell its GPUs; see whether their driver hangs");
      if (tunnel.is_silent()) throw Error(describe_silence(ends.connection));
    }
  } catch (const Error& error) {
    outcome.failure = error.what();
  }
  return outcome;
}

}  // namespace heddle::hosts
