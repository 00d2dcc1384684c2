#include "hosts/remote/steward.h"

#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "hosts/remote/connection.h"
#include "hosts/remote/messages.h"
#include "hosts/remote/tunnel.h"
#include "job/isolation/engine.h"
#include "protocol/codec.h"
#include "protocol/messages.h"
#include "storage/message.h"
#include "support/os/files.h"
#include "support/os/machine.h"
#include "support/os/process_tree.h"
#include "support/os/sockets.h"

namespace heddle::remote {
namespace {

using protocol::Frame;
using protocol::FrameType;

/// Each start of a version marks its folder.
void remove_unused_versions() {
  constexpr double kMonth = 30 * 86'400;
  const auto workers = parent_path(parent_path(own_program()));
  if (file_name(workers) != "workers") return;
  for (const auto& name : list_directory(workers)) {
    const auto folder = cat(workers, '/', name);
    if (time_written(folder) < wall_time() - kMonth) remove_tree(folder);
  }
}

class Steward {
 public:
  Steward(protocol::Channel& far, std::string_view mission)
      : far_(far),
        mission_(protocol::unpack<Mission>(mission)),
        near_(frames_.ours.get(), frames_.ours.get()),
        tunnel_(far, near_, mission_.timeout,
                {[this](const Frame& frame) { near_.send(frame.type, frame.payload); },
                 [this](const Frame& frame) { from_guest(frame); }}) {
    become_subreaper();
    guest_ =
        spawn(own_command("guest"), {frames_.theirs.get(), supply_.theirs.get(), STDERR_FILENO},
              Grouping::own_session);
    frames_.theirs.close();
    supply_.theirs.close();
    near_.send(FrameType::job, mission);
  }

  void run() {
    const bool only_looks = mission_.purpose == kWatch || mission_.purpose == kCheckUp;
    while (tunnel_.near_is_open()) {
      step();
      if (tunnel_.far_is_open() || !only_looks) continue;
      ::kill(guest_, SIGKILL);  // it may be stuck in a driver
      return;
    }
    const int code = wait_for_exit(std::exchange(guest_, 0));
    if (code != 0) {
      end_descendants(kGraceSeconds, [](const ProcessInfo& child) {
        return !isolation::is_engine_daemon(child.pid);
      });
    }
    if (!reported_ && mission_.purpose == kRunJob) {
      protocol::JobFinished finished;
      finished.message =
          cat("the job's worker on ", host_name(), " ended without a result: exit code ", code);
      far_.send(FrameType::event, protocol::serialize(finished));
    }
    // The courier hangs up first: until then Slurm can still tell it that the job is running.
    while (tunnel_.far_is_open()) step();
    if (code != 0 && mission_.purpose == kRunJob)
      static_cast<void>(
          fleet::clear_dead_jobs(fleet::Site::for_guests(mission_.profile).state, false));
  }

 private:
  void from_guest(const Frame& frame) {
    reported_ |= frame.type == FrameType::event && std::holds_alternative<protocol::JobFinished>(
                                                       protocol::parse_job_event(frame.payload));
    if (tunnel_.far_is_open()) far_.send(frame.type, frame.payload);
  }

  [[nodiscard]] bool guest_is_stopped() const {
    siginfo_t change{};
    return guest_ != 0 &&
           ::waitid(P_PID, static_cast<id_t>(guest_), &change, WSTOPPED | WNOHANG | WNOWAIT) == 0 &&
           change.si_pid != 0;
  }

  void step() {
    tunnel_.muted = guest_is_stopped();
    try {
      tunnel_.pump({signals_.fd(), supply_.ours.get()}, kNever);
    } catch (const Error&) {
      tunnel_.hang_up();
    }
    if (tunnel_.is_silent()) tunnel_.hang_up();
    while (signals_.take() != 0) near_.send(FrameType::cancel);
    if (supply_.ours && is_readable(supply_.ours.get())) {
      if (auto request = blobs::receive_message(supply_.ours.get(), kMebibyte);
          request && request->file) {
        tunnel_.open_stream(std::move(request->file));
      } else {
        supply_.ours.close();
      }
    }
    if (tunnel_.far_is_open()) return;
    tunnel_.close_streams();
    ::shutdown(frames_.ours.get(), SHUT_WR);
    if (guest_is_stopped()) ::kill(guest_, SIGCONT);
  }

  protocol::Channel& far_;
  Mission mission_;
  SignalQueue signals_{{SIGINT, SIGTERM, SIGHUP}};
  SocketPair frames_ = SocketPair::open();
  SocketPair supply_ = SocketPair::open();
  protocol::Channel near_;
  Tunnel tunnel_;
  pid_t guest_ = 0;
  bool reported_ = false;
};

}  // namespace

int serve_as_steward(const std::string& marker) {
  constexpr int kMissionMilliseconds = 120'000;
  if (!write_all(STDOUT_FILENO, greeting(marker))) return 1;
  wait_for_input({STDIN_FILENO}, kMissionMilliseconds);
  if (!is_readable(STDIN_FILENO)) return 1;
  protocol::Channel far(STDIN_FILENO, STDOUT_FILENO);
  Steward(far, std::string(far.await_job())).run();
  remove_unused_versions();
  return 0;
}

}  // namespace heddle::remote
