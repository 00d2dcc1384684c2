#include "hosts/remote/remote_proxy.h"

#include <algorithm>
#include <csignal>

#include "hosts/remote/file_servers.h"
#include "hosts/remote/remote_job_record.h"
#include "hosts/remote/slurm_job.h"
#include "hosts/remote/tunnel.h"
#include "hosts/remote/withheld_secrets.h"
#include "protocol/codec.h"
#include "protocol/event_validator.h"
#include "protocol/messages.h"
#include "protocol/supervisor_requests.h"
#include "support/base/digest.h"
#include "support/ledger/ledger.h"
#include "support/os/files.h"

namespace heddle::hosts {
namespace {

using protocol::Frame;
using protocol::FrameType;

/// How long a host gets beyond the job's own time for cleaning up, after a cancel and an abort.
constexpr double kCancelSeconds = 60;
constexpr double kAbortSeconds = 8;
/// A driver can take a while to wake its GPUs.
constexpr double kFirstReportTimeouts = 3;

class RemoteProxy {
 public:
  RemoteProxy(protocol::Channel& coordinator, ProxyRequest task)
      : near_(coordinator), task_(std::move(task)), file_servers_(task_.grant) {
    if (task_.agent_request.purpose == kRunJob)
      withheld_.emplace(spec_.emplace(protocol::parse_job_spec(near_.await_job())));
  }

  void run() {
    try {
      if (spec_ && task_.access.slurm) prepare_allocation(*spec_);
      while (!attempt()) continue;
    } catch (const Error& error) {
      if (allocation_entry_) allocation_entry_->settle();
      tell(Lost{cat(host(), ": ", error.what())});
    }
    near_.wait_only_until(nullptr);
    near_.flush();
  }

 private:
  [[nodiscard]] std::string host() const { return printable(task_.access.name); }

  /// False if the host was not reached, and is worth another try.
  bool attempt() {
    HostConnection connection(task_.access, task_.agent_request.profile.work_dir,
                              slurm_ ? slurm_->launcher() : Strings(), token_);
    try {
      if (connect(connection)) carry(connection);
    } catch (const Error& error) {
      if (const auto pause = retry_pause(connection)) {
        wait_for_input({near_.input(), signals_.fd()}, milliseconds_until(now() + *pause));
        return false;
      }
      trouble_ = slurm_ ? slurm_->explain_failure(connection, error.what()) : error.what();
    }
    file_servers_.end();
    wind_up(connection);
    return true;
  }

  std::optional<double> retry_pause(HostConnection& connection) {
    if (connection.has_answered()) return std::nullopt;
    if (slurm_) return slurm_->retry_pause(connection);
    return pause_before_retry(connection.all_complaints(), ++tries_);
  }

  void tell(const Note& note) {
    near_.send(FrameType::note, protocol::pack(note));
    near_.flush();
  }

  template <typename Duty>
  [[nodiscard]] ledger::Entry enter_in_ledger(const Duty& duty, std::string name) const {
    return {ledger_folder(),
            {ledger::kFormat, std::string(Duty::kKind), protocol::encode(duty), task_.owner, 0,
             std::move(name)},
            true};
  }

  void prepare_allocation(const protocol::JobSpec& spec) {
    const auto send = [this](const protocol::JobEvent& event) {
      near_.send(FrameType::event, protocol::serialize(event));
      near_.flush();
    };
    const auto& program = spec.program;
    const auto& job = slurm_.emplace(
        Allocation::make(task_.access, task_.job_id, token_), task_.gpus,
        program.timeout_seconds + program.cleanup_seconds + spec.shell.idle_seconds, spec.holder,
        SlurmJob::Listener{[this](const std::string& text) { tell(Remark{text}); },
                           [send](const std::string& why) { send(protocol::JobWaiting{why}); },
                           [send](double seconds) { send(protocol::JobWaited{seconds}); }});
    task_.agent_request.gres = job.gres();
    allocation_entry_ = enter_in_ledger(job.allocation(), token_);
  }

  /// False if the coordinator no longer wants it.
  bool connect(HostConnection& connection) {
    const std::vector<int> interrupts = {near_.input(), signals_.fd()};
    while (!near_.next() && std::ranges::none_of(interrupts, is_readable)) {
      if (connection.advance(interrupts, slurm_ ? slurm_->follow_queue(connection) : kNever))
        return true;
    }
    cancelled_ = true;
    return false;
  }

  void carry(HostConnection& connection) {
    auto& far = connection.channel();
    far.accept_at_most(protocol::kLargestJobFrame);
    Tunnel tunnel(far, near_, task_.access.timeout,
                  {[&](const Frame& frame) { from_host(frame, far, tunnel); },
                   [&](const Frame& frame) { pass_on(frame.type, frame.payload, far); },
                   [&] {
                     return spec_ ? file_servers_.start()
                                  : throw Error("it asked for files out of turn");
                   }});
    hand_over(connection);
    while (!result_ && tunnel.far_is_open() && (spec_ || !cancelled_)) {
      const Instant before = now();
      const bool congested = tunnel.is_congested();
      const auto deadline = std::min(give_up_at_, validator_ ? validator_->deadline() : kNever);
      tunnel.pump({signals_.fd(), connection.complaints_fd()}, congested ? kNever : deadline);
      connection.read_complaints();
      show_transfer(tunnel.bytes_streamed());
      if ((signals_.take() != 0 || !tunnel.near_is_open()) && !cancelled_)
        pass_on(FrameType::cancel, "", far);
      if (congested && validator_) validator_->allow(now() - before);
      if (!congested && !result_ && now() >= deadline)
        throw Error(spec_ ? "the job did not end in time"
                          : "it does not get to tell its GPUs; see whether their driver hangs");
      if (tunnel.is_silent()) bear_silence(tunnel);
    }
  }

  /// Sources, actions and artifacts.
  void show_transfer(std::size_t bytes) {
    constexpr double kInterval = 0.2;
    if (bytes < kMebibyte) bytes = 0;
    if (bytes == transfer_shown_ || (bytes > 0 && now() < transfer_shown_at_ + kInterval)) return;
    transfer_shown_ = bytes;
    transfer_shown_at_ = now();
    near_.send(FrameType::progress,
               protocol::pack(protocol::Progress{bytes == 0 ? "" : "transferred", bytes}));
  }

  void hand_over(HostConnection& connection) {
    auto& far = connection.channel();
    if (slurm_) {
      slurm_->begin();
      job_entry_ =
          enter_in_ledger(RemoteJobRecord{task_.access, task_.agent_request.profile,
                                          connection.node(), slurm_->allocation().variables},
                          token_ + "-node");
    } else if (spec_ && !task_.is_rented) {
      job_entry_ =
          enter_in_ledger(RemoteJobRecord{task_.access, task_.agent_request.profile}, token_);
    }
    far.send(FrameType::job, protocol::pack(task_.agent_request));
    if (!spec_) {
      give_up_at_ = now() + (kFirstReportTimeouts * task_.access.timeout);
      return;
    }
    far.send(FrameType::job, protocol::serialize(*spec_));
    validator_.emplace(*spec_, protocol::EventValidator::Sender::host);
    tell(Connected());
  }

  void bear_silence(Tunnel& tunnel) {
    if (!slurm_ || !validator_ || slurm_->allocation().status().state != "SUSPENDED") {
      silent_ = true;
      throw Error(cat("the worker has been silent for ", format_duration(task_.access.timeout)));
    }
    if (!std::exchange(suspended_, true))
      tell(Remark{host() + ": Slurm has suspended the job, which goes on when Slurm resumes it"});
    tunnel.excuse_silence();
    validator_->allow(task_.access.timeout);
  }

  void pass_on(FrameType type, std::string_view payload, protocol::Channel& far) {
    far.send(type, payload);
    if (type != FrameType::cancel && type != FrameType::abort) return;
    cancelled_ = true;
    const double cleanup = spec_ ? spec_->program.cleanup_seconds + kCancelSeconds : 0;
    give_up_at_ =
        std::min(give_up_at_, now() + (type == FrameType::abort ? kAbortSeconds : cleanup));
  }

  void from_host(const Frame& frame, protocol::Channel& far, const Tunnel& tunnel) {
    suspended_ = false;
    if (frame.type == FrameType::note) {
      take_note(protocol::unpack<Note>(frame.payload));
      return;
    }
    if (!validator_ || !withheld_ || result_) throw Error("it sent a message out of turn");
    if (frame.type == FrameType::log || frame.type == FrameType::terminal ||
        frame.type == FrameType::progress) {
      validator_->count_log(frame.payload.size());
      if (frame.type != FrameType::log || withheld_->empty()) {
        near_.send(frame.type, frame.payload);
      } else if (const auto masked = withheld_->mask_log(frame.payload); !masked.empty()) {
        near_.send(frame.type, masked);
      }
    } else if (frame.type == FrameType::event) {
      take_event(validator_->check(frame.payload), *withheld_);
    } else if (frame.type == FrameType::request && !tunnel.near_is_open()) {
      far.send(FrameType::reply, protocol::pack(protocol::Reply{{}, "the run has died"}));
    } else if (frame.type == FrameType::request || frame.type == FrameType::recall) {
      validator_->count_coordinator_request();
      near_.send(frame.type, frame.payload);
    } else {
      throw Error("it sent a message out of turn");
    }
  }

  void take_event(protocol::JobEvent event, WithheldSecrets& withheld) {
    if (std::holds_alternative<protocol::StepFinished>(event) ||
        std::holds_alternative<protocol::JobFinished>(event)) {
      if (const auto rest = withheld.finish_log(); !rest.empty()) near_.send(FrameType::log, rest);
    }
    for (const auto& name : withheld.empty() ? Strings() : withheld.mask(event)) {
      const auto warning =
          cat("the output ", quote(name), " is dropped because it contains a secret");
      near_.send(FrameType::log, cat("##[warning]", warning, '\n'));
      near_.send(FrameType::event, protocol::serialize(protocol::Annotation{"warning", warning}));
    }
    if (const auto* result = std::get_if<protocol::JobFinished>(&event)) {
      result_ = *result;
      if (slurm_ && result->no_host) result_->message = slurm_->explain_unfit_node(result->message);
    } else {
      near_.send(FrameType::event, protocol::serialize(event));
    }
  }

  void take_note(const Note& note) {
    const auto* report = std::get_if<HostReport>(&note);
    const auto* remark = std::get_if<Remark>(&note);
    if (remark != nullptr && !spec_) throw Error(printable(remark->text));
    if (remark != nullptr && ++remarks_ < kMostRemarks) {
      tell(Remark{cat(host(), ": ", printable(remark->text.substr(0, 1000)))});
    } else if (report != nullptr && !spec_ && report->inventory.gpus.size() <= 1024) {
      give_up_at_ = kNever;
      tell(note);
    } else {
      throw Error("it sent a message out of turn");
    }
  }

  /// Slurm ends a job with signals, which to its worker look like a failed step or a cancel,
  /// and which a step can even take for a reason to succeed.
  [[nodiscard]] std::optional<Lost> loss(HostConnection& connection) const {
    if (!result_ && trouble_.empty()) connection.close(2);
    if (slurm_ && !cancelled_) {
      if (auto lost = slurm_->explain_end(connection)) return lost;
    }
    if (result_ && trouble_.empty()) return std::nullopt;
    const auto said = connection.complaint();
    const auto why = trouble_.empty()
                         ? cat("the connection was lost", said.empty() ? "" : ": ", said)
                         : trouble_;
    // Slurm takes minutes to notice that a node has died.
    const bool node_may_have_failed = slurm_ && silent_;
    return Lost{cat(host(), ": ", why, node_may_have_failed ? "; its node may have failed" : ""),
                validator_.has_value(), node_may_have_failed};
  }

  void wind_up(HostConnection& connection) {
    if (slurm_) slurm_->leave_queue();
    const bool withdrawn = cancelled_ && !validator_;
    auto lost = withdrawn ? std::nullopt : loss(connection);
    if (spec_ && !lost)
      near_.send(FrameType::event, protocol::serialize(result_.value_or(
                                       protocol::JobFinished{protocol::Result::cancelled})));
    near_.flush();
    const bool in_order = connection.close(lost || withdrawn ? 0 : task_.access.timeout) && !lost;
    settle(in_order);
    if (!lost) return;
    lost->retry = lost->retry && task_.may_retry && !cancelled_;
    if (lost->retry) file_transfer::withdraw_artifacts(task_.grant);
    tell(*lost);
  }

  /// A visit that ended badly stays on the ledger: the host may be out of reach for now.
  void settle(bool in_order) {
    if (job_entry_ && (in_order || (slurm_ && result_))) job_entry_->settle();
    try {
      if (slurm_) slurm_->allocation().remove();
      if (allocation_entry_) allocation_entry_->settle();
    } catch (const Error& error) {
      tell(Remark{cat(host(), ": cannot remove the job from Slurm's queue: ", error.what(),
                      "; run \"heddle recover\"")});
    }
  }

  static constexpr int kMostRemarks = 100;

  protocol::Channel& near_;
  ProxyRequest task_;
  std::optional<protocol::JobSpec> spec_;
  std::optional<WithheldSecrets> withheld_;
  std::string token_ = random_token();
  SignalQueue signals_{{SIGINT, SIGTERM, SIGHUP}};
  FileServers file_servers_;
  std::optional<SlurmJob> slurm_;
  std::optional<ledger::Entry> allocation_entry_;
  std::optional<ledger::Entry> job_entry_;
  /// From when the job is handed over.
  std::optional<protocol::EventValidator> validator_;
  std::optional<protocol::JobFinished> result_;
  std::string trouble_;
  Instant give_up_at_ = kNever;
  std::size_t transfer_shown_ = 0;
  Instant transfer_shown_at_ = 0;
  int remarks_ = 0;
  int tries_ = 0;
  bool cancelled_ = false;
  bool silent_ = false;
  bool suspended_ = false;
};

}  // namespace

int run_remote_proxy(int socket) {
  protocol::Channel coordinator(socket, socket);
  coordinator.send(FrameType::hello, protocol::build_id());
  RemoteProxy(coordinator, protocol::unpack<ProxyRequest>(coordinator.await_job())).run();
  return 0;
}

}  // namespace heddle::hosts
