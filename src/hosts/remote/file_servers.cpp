#include "hosts/remote/file_servers.h"

#include <sys/wait.h>

#include <csignal>

#include "protocol/codec.h"
#include "storage/message.h"
#include "support/os/process.h"
#include "support/os/sockets.h"

namespace heddle::hosts {

Fd FileServers::start() {
  constexpr std::size_t kMost = 32;
  std::erase_if(pids_, [](pid_t pid) { return ::waitpid(pid, nullptr, WNOHANG) != 0; });
  if (pids_.size() >= kMost) throw Error("it asked for too many things at once");
  auto [ours, theirs] = SocketPair::open();
  pids_.push_back(spawn(own_command("file-server"), {theirs.get()}, Grouping::own_group));
  static_cast<void>(storage::send_message(ours.get(), {protocol::encode(allowed_)}));
  return std::move(ours);
}

// Until a process is reaped, its pid names its group alone.
void FileServers::end() {
  for (const pid_t pid : std::exchange(pids_, {})) {
    ::kill(-pid, SIGTERM);
    ::waitpid(pid, nullptr, 0);
  }
}

}  // namespace heddle::hosts
