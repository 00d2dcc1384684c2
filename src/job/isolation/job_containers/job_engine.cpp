#include "job/isolation/job_containers/job_engine.h"

#include <algorithm>

#include "gpu/lease/quarantine.h"
#include "job/isolation/container/minimal_image.h"
#include "job/isolation/engines/engine_list.h"
#include "job/isolation/gpus/devices.h"
#include "support/base/error.h"
#include "support/os/sockets.h"

namespace heddle::isolation {

const Engine& JobEngine::get() {
  if (!engine_) {
    engine_ =
        choose_engine(job_.spec.isolation.engine, job_.commands.runner(),
                      [&](const Engine& each) { return !prefers_gpus_ || can_give_gpus(each); });
  }
  return *engine_;
}

const TrialResult& JobEngine::trial(const Engine& engine, const protocol::Gpu& gpu,
                                    bool as_ordinary_user) {
  const auto key = std::tuple(gpu.vendor, as_ordinary_user, engine.name());
  if (const auto known = trials_.find(key); known != trials_.end()) return known->second;
  // One GPU stands for all of its vendor, so it should be a healthy one.
  const auto quarantined = lease::read_quarantine();
  const auto gpus = job_.gpus.reachable();
  const auto healthy = std::ranges::find_if(gpus, [&](const auto& each) {
    return each.vendor == gpu.vendor && !quarantined.contains(each.id);
  });
  TrialResult outcome;
  try {
    outcome = try_container(engine, {job_.spec.isolation.records,
                                     empty_image(engine),
                                     {healthy == gpus.end() ? gpu : *healthy},
                                     as_ordinary_user});
  } catch (const Error& error) {
    outcome = {{}, error.what(), "fix that error and try again"};
  }
  return trials_[key] = std::move(outcome);
}

bool JobEngine::can_give_gpus(const Engine& engine) {
  const auto gpus = job_.gpus.reachable();
  return gpus.empty() || std::ranges::any_of(gpus, [&](const auto& gpu) {
           return !has_driver(gpu) || trial(engine, gpu, false).complaint.empty();
         });
}

std::string JobEngine::gpu_obstacle(const protocol::Gpu& gpu, bool as_ordinary_user) {
  if (!has_driver(gpu) || trial(get(), gpu, as_ordinary_user).complaint.empty()) return {};
  Strings failures;
  for (const auto& [key, outcome] : trials_) {
    const auto& [vendor, is_ordinary, name] = key;
    if (vendor == gpu.vendor && is_ordinary == as_ordinary_user && !outcome.complaint.empty())
      failures.push_back(cat(name, " fails (", outcome.complaint, "); ", outcome.remedy));
  }
  auto advice = failures.size() == 1 ? get().traits().other_engine_advice : "";
  if (job_.spec.isolation.engine != protocol::EngineKind::any)
    advice = "remove the setting \"engine\", so that heddle tries the other engine too";
  return cat("a container cannot be given the GPU ", printable(gpu.id), ": ", join(failures, ". "),
             advice.empty() ? "" : "; or ", advice);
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
  constexpr double kCheckSeconds = 2;
  for (Instant check_at = now() + kCheckSeconds; !job_.commands.wait(listener.get(), check_at);) {
    if (now() < check_at) continue;
    if (get().attempt({"inspect", "--format", "{{.State.Running}}", container}).out != "true\n")
      throw Error(
          "the job's container ended before its first step; is its image for this processor?");
    check_at = now() + kCheckSeconds;
  }
  return accept_one(listener);
}

}  // namespace heddle::isolation
