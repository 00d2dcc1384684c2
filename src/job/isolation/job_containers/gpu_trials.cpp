#include "job/isolation/job_containers/gpu_trials.h"

#include <algorithm>

#include "gpu/lease/quarantine.h"
#include "job/isolation/container/minimal_image.h"
#include "job/isolation/gpus/devices.h"
#include "support/base/error.h"

namespace heddle::isolation {

const TrialResult& GpuTrials::result(const Engine& engine, const protocol::Gpu& gpu,
                                     bool as_ordinary_user) {
  const auto key = std::tuple(gpu.vendor, as_ordinary_user, engine.name());
  if (const auto known = results_.find(key); known != results_.end()) return known->second;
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
    outcome = {{}, error.what(), "remove that cause"};
  }
  return results_[key] = std::move(outcome);
}

bool GpuTrials::can_give_gpus(const Engine& engine) {
  const auto gpus = job_.gpus.reachable();
  return gpus.empty() || std::ranges::any_of(gpus, [&](const auto& gpu) {
           return !has_driver(gpu) || result(engine, gpu, false).complaint.empty();
         });
}

std::string GpuTrials::obstacle(const Engine& engine, const protocol::Gpu& gpu,
                                bool as_ordinary_user) {
  if (result(engine, gpu, as_ordinary_user).complaint.empty()) return {};
  Strings failures;
  for (const auto& [key, outcome] : results_) {
    const auto& [vendor, is_ordinary, name] = key;
    if (vendor == gpu.vendor && is_ordinary == as_ordinary_user && !outcome.complaint.empty())
      failures.push_back(cat(name, " fails (", outcome.complaint, "); ", outcome.remedy));
  }
  auto advice = failures.size() == 1 ? engine.traits().other_engine_advice : "";
  if (job_.spec.isolation.engine != protocol::EngineKind::any)
    advice = "remove the setting \"engine\", so that heddle tries the other engine too";
  return cat("a container cannot be given the GPU ", printable(gpu.id), ": ", join(failures, ". "),
             advice.empty() ? "" : "; or ", advice);
}

}  // namespace heddle::isolation
