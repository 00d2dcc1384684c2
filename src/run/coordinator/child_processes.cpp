#include "run/coordinator/child_processes.h"

#include <poll.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>

#include "job/isolation/engine.h"
#include "support/base/error.h"
#include "support/os/process_tree.h"
#include "support/os/sockets.h"

namespace heddle::run {

using protocol::FrameType;

ChildProcesses::ChildProcesses() : exits_({SIGCHLD}) {
  become_subreaper();
}

ChildProcesses::NewChild ChildProcesses::child(const std::string& role,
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
    spare_ = child(role, environment);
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
                                               const StringMap& environment, const Strings& orders,
                                               Listener listener) {
  auto process = child(role, environment);
  const protocol::Channel channel(process.socket.get(), process.socket.get());
  auto& member = members_.emplace_back(
      Member{++spawned_, process.pid, std::move(process.socket), channel, std::move(listener)});
  for (const auto& order : orders) member.channel.send(FrameType::job, order);
  member.channel.flush();
  return member.id;
}

ChildProcesses::Member* ChildProcesses::find(Id id) {
  const auto found = std::ranges::find(members_, id, &Member::id);
  return found == members_.end() ? nullptr : &*found;
}

void ChildProcesses::tell(Id id, FrameType type, std::string_view payload) {
  if (auto* member = find(id)) {
    member->channel.send(type, payload);
    member->channel.flush();
  }
}

void ChildProcesses::close_input(Id id) {
  if (const auto* member = find(id)) ::shutdown(member->socket.get(), SHUT_WR);
}

void ChildProcesses::kill(Id id) {
  if (const auto* member = find(id); member != nullptr && !member->exit_code)
    ::kill(member->pid, SIGKILL);
}

// Adopted processes are reaped too: a provider's `stop` may be waiting for one to vanish.
void ChildProcesses::reap() {
  while (exits_.take() != 0) continue;
  for (siginfo_t exited{};
       ::waitid(P_ALL, 0, &exited, WEXITED | WNOHANG | WNOWAIT) == 0 && exited.si_pid != 0;
       exited = {}) {
    const int code = wait_for_exit(exited.si_pid);
    for (auto& member : members_) {
      if (member.pid == exited.si_pid && !member.exit_code) member.exit_code = code;
    }
  }
}

void ChildProcesses::wait(const std::vector<int>& others, Instant deadline) {
  std::vector<pollfd> entries;
  for (const auto& member : members_) entries.push_back({member.socket.get(), POLLIN, 0});
  const auto count = entries.size();
  entries.push_back({exits_.fd(), POLLIN, 0});
  for (const int fd : others) entries.push_back({fd, POLLIN, 0});
  ::poll(entries.data(), entries.size(), milliseconds_until(deadline));
  if (entries[count].revents != 0) reap();

  // Those that are hired meanwhile join the end of the list, beyond these entries.
  auto member = members_.begin();
  for (std::size_t at = 0; at < count; ++at) {
    if (entries[at].revents == 0 || read_from(*member)) {
      ++member;
      continue;
    }
    const int code = member->exit_code ? member->exit_code.value_or(0) : wait_for_exit(member->pid);
    const auto how = member->fault.empty() ? cat("exit code ", code) : member->fault;
    const auto ended = std::move(member->listener.ended);
    const auto gone = member++;
    members_.erase(gone);
    if (ended) ended(how);
  }
}

bool ChildProcesses::read_from(Member& member) {
  try {
    if (!member.channel.receive()) return false;
    while (const auto frame = member.channel.next()) {
      if (std::exchange(member.greeted, true)) {
        member.listener.hear(*frame);
      } else if (frame->type != FrameType::hello || frame->payload != protocol::build_id()) {
        throw Error("it is another build of heddle");
      }
    }
    return true;
  } catch (const Error& error) {
    member.fault = error.what();
    kill(member.id);
    return false;
  }
}

// None can be in this process's session.
void ChildProcesses::end_orphans() const {
  end_descendants(kGraceSeconds, [&](const ProcessInfo& child) {
    return child.session != ::getsid(0) && !isolation::is_engine_daemon(child.pid) &&
           std::ranges::find(members_, child.pid, &Member::pid) == members_.end();
  });
}

}  // namespace heddle::run
