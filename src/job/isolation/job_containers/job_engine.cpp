#include "job/isolation/job_containers/job_engine.h"

#include "job/isolation/engines/engine_list.h"
#include "support/base/error.h"
#include "support/os/sockets.h"

namespace heddle::isolation {

const Engine& JobEngine::get() {
  if (!engine_) {
    engine_ = choose_engine(
        job_.spec.isolation.engine, job_.commands.runner(),
        [&](const Engine& each) { return !prefers_gpus_ || trials_.can_give_gpus(each); });
  }
  return *engine_;
}

ContainerRecord& JobEngine::record() {
  if (record_) return *record_;
  return record_.emplace(job_.spec.isolation.records, get().traits().kind, job_.spec.token);
}

std::string JobEngine::next_name() {
  return cat("heddle-", job_.spec.token.substr(0, 12), '-', ++names_);
}

StringMap JobEngine::client_variables() {
  if (job_.policy().user_credentials) return {};
  return get().without_logins(job_.workspace.private_scratch() + "/no-login");
}

Fd JobEngine::accept_from(const Fd& listener, const std::string& container) {
  constexpr double kLookSeconds = 2;
  for (Instant look_at = now() + kLookSeconds; !job_.commands.wait(listener.get(), look_at);) {
    if (now() < look_at) continue;
    if (get().attempt({"inspect", "--format", "{{.State.Running}}", container}).out != "true\n")
      throw Error(
          "the job's container ended before its first step; is its image for this processor?");
    look_at = now() + kLookSeconds;
  }
  return accept_one(listener);
}

}  // namespace heddle::isolation
