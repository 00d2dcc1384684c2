#include "hosts/remote/remote_proxy.h"

#include <algorithm>
#include <csignal>

#include "hosts/kinds/kinds.h"
#include "hosts/remote/relay.h"
#include "protocol/event_validator.h"
#include "protocol/job_endings.h"
#include "support/base/digest.h"

namespace heddle::hosts {
namespace {

/// Takes one request through its stages: it connects to the host, has a relay carry the traffic,
/// reports how that ended, and releases the host.
class RemoteProxy {
 public:
  RemoteProxy(protocol::Channel& coordinator, ProxyRequest request)
      : coordinator_(coordinator), request_(std::move(request)) {
    if (request_.agent_request.purpose == AgentRequest::Purpose::run_job)
      spec_ = coordinator_.await_start<protocol::JobSpec>();
  }

  void run() {
    try {
      open_session();
      while (!attempt()) continue;
    } catch (const Error& error) {
      coordinator_.send_now(Lost{on_host(error.what())});
    }
    coordinator_.wait_only_until(nullptr);
    coordinator_.flush();
  }

 private:
  using Stage = RelayOutcome::Stage;

  [[nodiscard]] std::string on_host(std::string_view text) const {
    return cat(printable(request_.access.name), ": ", text);
  }

  /// Puts a record on the ledger, before what it stands for exists. It stays there for `heddle
  /// recover` unless it is settled.
  [[nodiscard]] ledger::Entry write_record(std::string_view kind, expr::Value details,
                                           std::string name) const {
    return {ledger_folder(),
            {ledger::kFormat, std::string(kind), std::move(details), request_.owner, 0,
             std::move(name)},
            true};
  }

  void open_session() {
    SessionRequest needs{request_.access, request_.gpus, 0, request_.job_id, token_};
    if (spec_) {
      needs.seconds = spec_->program.timeout_seconds + spec_->program.cleanup_seconds +
                      spec_->shell.idle_seconds;
      needs.holder = spec_->holder;
    }
    SessionListener listener{
        [this](const std::string& text) { coordinator_.send_now(Remark{text}); },
        [this](const std::string& reason) { coordinator_.send_now(protocol::JobWaiting{reason}); },
        [this](double seconds) { coordinator_.send_now(protocol::JobWaited{seconds}); }};
    session_ = transport_for(request_.access).open(needs, std::move(listener));
    reservation_ = session_->reservation();
    if (!reservation_) return;
    request_.agent_request.allocated_gpus = reservation_->gpus;
    // The first record is named after the token, so that recovery finds the launcher's process.
    reservation_record_ = write_record(reservation_->kind, reservation_->details, token_);
  }

  HostConnection launch() {
    try {
      return {session_->launcher(), request_.access.timeout,
              request_.agent_request.profile.work_dir, token_};
    } catch (const Error&) {
      // A launcher that did not start has reserved nothing.
      if (reservation_record_) reservation_record_->settle();
      throw;
    }
  }

  /// Returns false if the host was not reached, and is worth another attempt.
  bool attempt() {
    auto connection = launch();
    RelayOutcome outcome;
    try {
      outcome = await_agent(connection) ? relay(connection) : RelayOutcome{.cancelled = true};
    } catch (const Error& error) {
      if (const auto pause =
              connection.has_answered() ? std::nullopt : session_->retry_pause(connection)) {
        wait_for_input(interrupts(), milliseconds_until(now() + *pause));
        return false;
      }
      outcome.failure = session_->explain_failure(connection, error.what());
    }
    finish(connection, outcome);
    return true;
  }

  [[nodiscard]] std::vector<int> interrupts() const {
    return {coordinator_.input(), signals_.fd()};
  }

  /// Returns false if the coordinator withdraws its request first.
  bool await_agent(HostConnection& connection) {
    while (std::ranges::none_of(interrupts(), is_readable)) {
      if (connection.advance(interrupts(), session_->follow_queue(connection))) return true;
    }
    return false;
  }

  RelayOutcome relay(HostConnection& connection) {
    const RelayEnds ends{coordinator_, connection, signals_};
    connection.channel().accept_at_most(protocol::kLargestJobFrame);
    session_->begin();
    if (!spec_) return relay_reports(ends, request_.agent_request);
    if (!request_.is_rented) {
      const RemoteJobRecord job{request_.access, request_.agent_request.profile, connection.node(),
                                reservation_ ? reservation_->variables : StringMap()};
      job_record_ = write_record(RemoteJobRecord::kKind, protocol::encode(job),
                                 reservation_ ? token_ + "-node" : token_);
    }
    return relay_job(ends, request_, *spec_, *session_);
  }

  /// Returns nothing if the job's own result stands.
  [[nodiscard]] std::optional<Lost> find_loss(HostConnection& connection,
                                              const RelayOutcome& outcome) const {
    constexpr double kLastErrorSeconds = 2;
    auto why = outcome.failure;
    if (!outcome.result && why.empty()) connection.close(kLastErrorSeconds);
    if (auto lost = outcome.cancelled ? std::nullopt : session_->explain_end(connection))
      return lost;
    if (outcome.result && why.empty()) return std::nullopt;
    if (why.empty()) {
      const auto printed = connection.last_error();
      why = cat("the connection was lost", printed.empty() ? "" : ": ", printed);
    }
    // A cluster takes minutes to notice that a node has died.
    if (reservation_ && outcome.stage == Stage::host_silent)
      return Lost{on_host(why + "; its node may have failed"), Lost::Cause::interrupted};
    return Lost{on_host(why),
                outcome.stage == Stage::no_job ? Lost::Cause::unreached : Lost::Cause::failed};
  }

  void finish(HostConnection& connection, const RelayOutcome& outcome) {
    session_->leave_queue();
    const bool withdrawn = outcome.cancelled && outcome.stage == Stage::no_job;
    auto lost = withdrawn ? std::nullopt : find_loss(connection, outcome);
    if (spec_ && !lost) {
      auto result = outcome.result.value_or(protocol::job_cancelled());
      if (result.no_host) result.message = session_->explain_unfit_node(result.message);
      coordinator_.send_now(result);
    }
    const bool closed_cleanly =
        connection.close(lost || withdrawn ? 0 : request_.access.timeout) && !lost;
    // Otherwise the record stays for recovery, because the host may be out of reach for now.
    if (job_record_ && (closed_cleanly || (reservation_ && outcome.result))) job_record_->settle();
    release();
    if (!lost) return;
    if (lost->cause == Lost::Cause::interrupted && (!request_.may_retry || outcome.cancelled))
      lost->cause = Lost::Cause::failed;
    if (lost->cause == Lost::Cause::interrupted)
      file_transfer::withdraw_artifacts(request_.allowed_files);
    coordinator_.send_now(*lost);
  }

  void release() {
    try {
      session_->release();
      if (reservation_record_) reservation_record_->settle();
    } catch (const Error& error) {
      coordinator_.send_now(Remark{on_host(cat(error.what(), "; run \"heddle recover\""))});
    }
  }

  protocol::Channel& coordinator_;
  ProxyRequest request_;
  /// This is empty if the request is to watch the host.
  std::optional<protocol::JobSpec> spec_;
  std::string token_ = random_token();
  SignalQueue signals_{{SIGINT, SIGTERM, SIGHUP}};
  std::optional<ledger::Entry> reservation_record_;
  std::optional<ledger::Entry> job_record_;
  std::unique_ptr<TransportSession> session_;
  std::optional<Reservation> reservation_;
};

}  // namespace

int run_remote_proxy(int socket) {
  protocol::Channel coordinator(socket, socket);
  coordinator.send(protocol::Hello::own());
  RemoteProxy(coordinator, coordinator.await_start<ProxyRequest>()).run();
  return 0;
}

}  // namespace heddle::hosts
