#include "job/isolation/steps_child.h"

#include <sys/wait.h>

#include "support/os/sockets.h"

namespace heddle::isolation {

StepsChild::~StepsChild() {
  channel_.close();  // A child that was never given its job ends at this.
  if (pid_ != 0) ::waitpid(pid_, nullptr, 0);
}

void StepsChild::start(Command command, const std::string& job_token) {
  auto channel = SocketPair::open();
  auto store = SocketPair::open();
  command.directory = "/";
  command.environment["HEDDLE_JOB"] = job_token;
  pid_ = spawn(command, {channel.theirs.get(), store.theirs.get(), errors_.fd()},
               Grouping::own_session);
  channel_ = std::move(channel.ours);
  store_ = std::move(store.ours);
}

StartedSteps StepsChild::hand_over(protocol::StepEnvironment environment) {
  return {std::move(channel_), std::move(store_), std::move(environment)};
}

std::string StepsChild::with_errors(const std::string& message) const {
  const auto said = errors();
  return cat(message, said.empty() ? "" : "; ", printable(trim(said)));
}

bool StepsChild::stop(StepsEnd end) {
  // Such a child is reaped with the other processes, or is stuck and must not be waited for.
  if (end == StepsEnd::without_result) pid_ = 0;
  return end_job_processes(end);
}

}  // namespace heddle::isolation
