#include "fleet/local_worker.h"

#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "base/error.h"
#include "base/files.h"
#include "base/process.h"

namespace heddle::fleet {

LocalWorker::LocalWorker(const StringMap& environment, std::string token)
    : token_(std::move(token)) {
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    throw_errno("cannot connect to a worker");
  socket_ = Fd(ends[0]);
  const Fd theirs(ends[1]);
  // /proc/self/exe is still this build if the file has been replaced since the run began.
  pid_ = spawn({"/proc/self/exe", {"heddle", "worker"}, environment, "/"},
               {theirs.get(), theirs.get(), STDERR_FILENO}, Grouping::own_session);
  channel_ = protocol::Channel(socket_.get(), socket_.get());
}

void LocalWorker::kill() const {
  ::kill(pid_, SIGKILL);
}

int LocalWorker::reap() {
  socket_.close();
  const int code = wait_for_exit(pid_);
  if (code != 0) remove_tree(scratch_directory(token_));
  return code;
}

}  // namespace heddle::fleet
