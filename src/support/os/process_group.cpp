#include "support/os/process_group.h"

#include <algorithm>
#include <csignal>

#include "support/os/process_tree.h"

namespace heddle {

void ProcessGroupStop::send(int signal, double seconds_until_next) {
  ::kill(-leader_, signal);
  ::kill(-leader_, SIGCONT);  // A stopped process would not act on the signal.
  last_signal_ = signal;
  due_ = now() + seconds_until_next;
}

void ProcessGroupStop::interrupt(double seconds) {
  if (!has_begun()) send(SIGINT, seconds);
}

void ProcessGroupStop::terminate(double seconds) {
  if (last_signal_ == SIGKILL) return;
  if (last_signal_ != SIGTERM) send(SIGTERM, seconds);
  due_ = std::min(due_, now() + seconds);
}

void ProcessGroupStop::kill() {
  send(SIGKILL, kNever);
}

void ProcessGroupStop::advance() {
  if (now() < due_) return;
  last_signal_ == SIGINT ? terminate(kGraceSeconds) : kill();
}

void stop_process_group(pid_t leader, double grace_seconds,
                        const std::function<void(Instant)>& await_exit) {
  ProcessGroupStop stop(leader);
  stop.terminate(grace_seconds);
  await_exit(stop.due());
  stop.kill();
}

}  // namespace heddle
