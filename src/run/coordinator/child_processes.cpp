#include "run/coordinator/child_processes.h"

#include <poll.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>

#include "job/isolation/engines/engine_list.h"
#include "protocol/worker_messages.h"
#include "support/base/error.h"
#include "support/os/process_tree.h"
#include "support/os/sockets.h"

namespace heddle::run {

ChildProcesses::ChildProcesses() : exits_({SIGCHLD}) {
  become_subreaper();
}

ChildProcesses::NewProcess ChildProcesses::start_process(const std::string& role,
                                                         const StringMap& environment) {
  if (spare_.role == role && spare_.environment == environment) return std::exchange(spare_, {});
  auto [ours, theirs] = SocketPair::open();
  auto command = own_command(role);
  command.environment = environment;
  command.directory = "/";
  const pid_t pid = spawn(command, {theirs.get(), -1, STDERR_FILENO}, Grouping::own_session);
  return {role, environment, pid, std::move(ours)};
}

void ChildProcesses::start_spare(const std::string& role, const StringMap& environment) {
  try {
    spare_ = start_process(role, environment);
  } catch (const Error&) {
    spare_ = {};  // `spawn_child` tries again, and has a job to report the failure for
  }
}

void ChildProcesses::drop_spare() {
  const auto spare = std::exchange(spare_, {});
  if (spare.pid == 0) return;
  ::kill(spare.pid, SIGKILL);
  static_cast<void>(wait_for_exit(spare.pid));
}

ChildProcesses::Id ChildProcesses::spawn_child(const std::string& role,
                                               const StringMap& environment, Listener listener) {
  auto process = start_process(role, environment);
  const protocol::Channel channel(process.socket.get(), process.socket.get());
  children_.push_back(
      {++spawned_, process.pid, std::move(process.socket), channel, std::move(listener)});
  return spawned_;
}

ChildProcesses::Child* ChildProcesses::find(Id id) {
  const auto found = std::ranges::find(children_, id, &Child::id);
  return found == children_.end() ? nullptr : &*found;
}

void ChildProcesses::close_input(Id id) {
  if (const auto* child = find(id)) ::shutdown(child->socket.get(), SHUT_WR);
}

void ChildProcesses::kill(Id id) {
  if (const auto* child = find(id); child != nullptr && !child->exit_code)
    ::kill(child->pid, SIGKILL);
}

// Adopted processes are reaped too: a provider's `stop` may be waiting for one to vanish.
void ChildProcesses::reap() {
  while (exits_.take() != 0) continue;
  for (siginfo_t exited{};
       ::waitid(P_ALL, 0, &exited, WEXITED | WNOHANG | WNOWAIT) == 0 && exited.si_pid != 0;
       exited = {}) {
    const int code = wait_for_exit(exited.si_pid);
    for (auto& child : children_) {
      if (child.pid == exited.si_pid && !child.exit_code) child.exit_code = code;
    }
  }
}

void ChildProcesses::wait(const std::vector<int>& others, Instant deadline) {
  std::vector<pollfd> entries;
  for (const auto& child : children_) entries.push_back({child.socket.get(), POLLIN, 0});
  const auto count = entries.size();
  entries.push_back({exits_.fd(), POLLIN, 0});
  for (const int fd : others) entries.push_back({fd, POLLIN, 0});
  ::poll(entries.data(), entries.size(), milliseconds_until(deadline));
  if (entries[count].revents != 0) reap();

  // Children that are started meanwhile join the end of the list, beyond these entries.
  auto child = children_.begin();
  for (std::size_t at = 0; at < count; ++at) {
    if (entries[at].revents == 0 || read_from(*child)) {
      ++child;
      continue;
    }
    const int code = child->exit_code ? child->exit_code.value_or(0) : wait_for_exit(child->pid);
    const ChildExit exit{code, child->fault};
    const auto on_exit = std::move(child->listener.on_exit);
    const auto gone = child++;
    children_.erase(gone);
    if (on_exit) on_exit(exit);
  }
}

bool ChildProcesses::read_from(Child& child) {
  try {
    if (!child.channel.receive()) return false;
    while (const auto frame = child.channel.next()) {
      if (std::exchange(child.greeted, true)) {
        child.listener.on_frame(*frame);
      } else if (!frame->as<protocol::Hello>().is_from_this_build()) {
        throw Error("it is another build of heddle");
      }
    }
    return true;
  } catch (const Error& error) {
    child.fault = error.what();
    kill(child.id);
    return false;
  }
}

// No orphan can be in this process's session.
void ChildProcesses::end_orphans() const {
  end_descendants(kGraceSeconds, [&](const ProcessInfo& child) {
    return child.session != ::getsid(0) && !isolation::is_engine_daemon(child.pid) &&
           std::ranges::find(children_, child.pid, &Child::pid) == children_.end();
  });
}

}  // namespace heddle::run
