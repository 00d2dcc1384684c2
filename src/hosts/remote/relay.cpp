#include "hosts/remote/relay.h"

#include <algorithm>

#include "hosts/remote/file_servers.h"
#include "hosts/remote/job_filter.h"
#include "hosts/transport/tunnel.h"
#include "protocol/codec.h"
#include "protocol/deadlines.h"
#include "protocol/messages.h"
#include "protocol/supervisor_requests.h"
#include "support/base/units.h"
#include "support/os/files.h"

namespace heddle::hosts {
namespace {

using protocol::Frame;
using protocol::FrameType;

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
    coordinator.send(FrameType::progress,
                     protocol::pack(protocol::Progress{bytes == 0 ? "" : "transferred", bytes}));
  }

 private:
  std::size_t shown_ = 0;
  Instant shown_at_ = 0;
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
                 [this](const Frame& frame) { to_host(frame.type, frame.payload); },
                 [this] { return file_servers_.start(); }}) {}

  RelayOutcome run() && {
    host().send(FrameType::job, protocol::pack(request_.agent_request));
    host().send(FrameType::job, protocol::serialize(spec_));
    send_note(ends_.coordinator, Connected());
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
    if (pump(tunnel_, ends_, deadline) && !outcome_.cancelled) to_host(FrameType::cancel, "");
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
      send_note(ends_.coordinator, Remark{cat(printable(request_.access.name), ": ", *reason)});
    tunnel_.excuse_silence();
    filter_.allow(ends_.connection.timeout());
  }

  void to_host(FrameType type, std::string_view payload) {
    // After a cancel, the host gets this long beyond the job's own time for cleaning up.
    constexpr double kCancelSeconds = 60;
    host().send(type, payload);
    if (type != FrameType::cancel && type != FrameType::abort) return;
    outcome_.cancelled = true;
    const double seconds = type == FrameType::abort
                               ? protocol::kRemoteAbortSeconds
                               : spec_.program.cleanup_seconds + kCancelSeconds;
    give_up_at_ = std::min(give_up_at_, now() + seconds);
  }

  void from_host(const Frame& frame) {
    is_paused_ = false;
    if (frame.type == FrameType::request && !tunnel_.near_is_open() && !filter_.result()) {
      host().send(FrameType::reply, protocol::pack(protocol::Reply{{}, "the run has died"}));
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

/// Throws `Error` unless the frame holds a report.
Note checked_report(const Frame& frame) {
  constexpr std::size_t kMostReportedGpus = 1024;
  if (frame.type != FrameType::note) throw Error(kOutOfTurn);
  auto note = protocol::unpack<Note>(frame.payload);
  if (const auto* remark = std::get_if<Remark>(&note)) throw Error(printable(remark->text));
  const auto* report = std::get_if<HostReport>(&note);
  if (report == nullptr || report->inventory.gpus.size() > kMostReportedGpus)
    throw Error(kOutOfTurn);
  return note;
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
                   send_note(ends.coordinator, checked_report(frame));
                   first_report_due = kNever;
                 },
                 [&](const Frame& frame) {
                   outcome.cancelled |=
                       frame.type == FrameType::cancel || frame.type == FrameType::abort;
                 },
                 []() -> Fd { throw Error("it asked for files out of turn"); }});
  host.send(FrameType::job, protocol::pack(request));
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
