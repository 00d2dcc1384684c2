#include "hosts/remote/remote_agent.h"

#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "hosts/local/local_host.h"
#include "hosts/transport/connection.h"
#include "hosts/transport/messages.h"
#include "hosts/transport/tunnel.h"
#include "job/isolation/engines/engine_list.h"
#include "protocol/job_endings.h"
#include "support/os/files.h"
#include "support/os/machine.h"
#include "support/os/process_tree.h"
#include "support/os/sockets.h"

namespace heddle::hosts {
namespace {

using protocol::Frame;

/// Removes the copies of heddle that have not run for a month. Each start touches its folder.
void remove_unused_versions() {
  constexpr double kMonth = 30 * 86'400;
  const auto workers = parent_path(parent_path(own_program()));
  if (file_name(workers) != "workers") return;
  for (const auto& name : list_directory(workers)) {
    const auto folder = cat(workers, '/', name);
    if (time_written(folder) < wall_time() - kMonth) remove_tree(folder);
  }
}

class RemoteAgent {
 public:
  explicit RemoteAgent(protocol::Channel& far)
      : far_(far),
        request_(far.await_start<AgentRequest>()),
        near_(frames_.ours.get(), frames_.ours.get()),
        tunnel_(far, near_, request_.timeout,
                {[this](const Frame& frame) { near_.send(frame); },
                 [this](const Frame& frame) { from_worker(frame); }}) {
    become_subreaper();
    worker_ = spawn(own_command("remote-worker"),
                    {frames_.theirs.get(), file_socket_.theirs.get(), STDERR_FILENO},
                    Grouping::own_session);
    frames_.theirs.close();
    file_socket_.theirs.close();
    near_.send(request_);
  }

  void run() {
    using Purpose = AgentRequest::Purpose;
    const auto purpose = request_.purpose;
    const bool only_inspects = purpose == Purpose::watch || purpose == Purpose::check_up;
    while (tunnel_.near_is_open()) {
      step();
      if (tunnel_.far_is_open() || !only_inspects) continue;
      ::kill(worker_, SIGKILL);  // it may be stuck in a driver
      return;
    }
    const int code = wait_for_exit(std::exchange(worker_, 0));
    if (code != 0) {
      end_descendants(kGraceSeconds, [](const ProcessInfo& child) {
        return !isolation::is_engine_daemon(child.pid);
      });
    }
    if (!reported_ && purpose == Purpose::run_job) {
      far_.send(protocol::job_failed(
          cat("the job's worker on ", host_name(), " ended without a result: exit code ", code)));
    }
    // The remote proxy hangs up first: until then a cluster still lists the job as running.
    while (tunnel_.far_is_open()) step();
    if (code != 0 && purpose == Purpose::run_job)
      static_cast<void>(
          clear_dead_jobs(LocalHost::for_remote_workers(request_.profile).state, false));
  }

 private:
  void from_worker(const Frame& frame) {
    reported_ |= frame.is<protocol::JobFinished>();
    if (tunnel_.far_is_open()) far_.send(frame);
  }

  [[nodiscard]] bool worker_is_stopped() const {
    siginfo_t change{};
    return worker_ != 0 &&
           ::waitid(P_PID, static_cast<id_t>(worker_), &change, WSTOPPED | WNOHANG | WNOWAIT) ==
               0 &&
           change.si_pid != 0;
  }

  void step() {
    tunnel_.muted = worker_is_stopped();
    try {
      tunnel_.pump({signals_.fd(), file_socket_.ours.get()}, kNever);
    } catch (const Error&) {
      tunnel_.hang_up();
    }
    if (tunnel_.is_silent()) tunnel_.hang_up();
    while (signals_.take() != 0) near_.send(protocol::Cancel());
    if (file_socket_.ours && is_readable(file_socket_.ours.get())) {
      if (Fd stream; protocol::Channel(file_socket_.ours.get(), -1).await(&stream) && stream) {
        tunnel_.open_stream(std::move(stream));
      } else {
        file_socket_.ours.close();
      }
    }
    if (tunnel_.far_is_open()) return;
    tunnel_.close_streams();
    ::shutdown(frames_.ours.get(), SHUT_WR);
    if (worker_is_stopped()) ::kill(worker_, SIGCONT);
  }

  protocol::Channel& far_;
  AgentRequest request_;
  SignalQueue signals_{{SIGINT, SIGTERM, SIGHUP}};
  SocketPair frames_ = SocketPair::open();
  SocketPair file_socket_ = SocketPair::open();
  protocol::Channel near_;
  Tunnel tunnel_;
  pid_t worker_ = 0;
  bool reported_ = false;
};

}  // namespace

int run_remote_agent(const std::string& marker) {
  constexpr int kRequestMilliseconds = 120'000;
  if (!write_all(STDOUT_FILENO, greeting(marker))) return 1;
  wait_for_input({STDIN_FILENO}, kRequestMilliseconds);
  if (!is_readable(STDIN_FILENO)) return 1;
  protocol::Channel far(STDIN_FILENO, STDOUT_FILENO);
  RemoteAgent(far).run();
  remove_unused_versions();
  return 0;
}

}  // namespace heddle::hosts
