#include "fleet/local_worker.h"

#include <unistd.h>

#include <csignal>

#include "base/files.h"
#include "base/process.h"
#include "base/sockets.h"

namespace heddle::fleet {

LocalWorker::LocalWorker(const StringMap& environment, std::string token)
    : token_(std::move(token)) {
  auto [ours, theirs] = SocketPair::open();
  socket_ = std::move(ours);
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
