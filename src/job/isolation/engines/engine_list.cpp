#include "job/isolation/engines/engine_list.h"

#include <algorithm>

#include "job/isolation/common/isolation_unavailable.h"
#include "support/os/files.h"

namespace heddle::isolation {
namespace {

using protocol::EngineKind;

std::vector<std::unique_ptr<Engine>> candidates(EngineKind wanted, const Runner& run) {
  std::vector<std::unique_ptr<Engine>> engines;
  for (const auto& name : words(protocol::kEngineNames)) {
    const auto kind = protocol::parse_engine_kind(name);
    if (wanted == EngineKind::any || wanted == kind) engines.push_back(make_engine(kind, run));
  }
  return engines;
}

/// Returns an empty string if the engine works.
std::string fault_of(const Engine& engine) {
  if (find_program(engine.name(), get_variable("PATH")).empty())
    return engine.name() + " is not installed";
  const auto answer = engine.attempt({"ps", "--quiet", "--filter", "label=heddle.none"});
  if (answer.exit_code == 0) return {};
  return cat(engine.name(), " does not work (", Engine::error_line(answer), ')');
}

}  // namespace

std::unique_ptr<Engine> make_engine(EngineKind kind, Runner run) {
  switch (kind) {
    case EngineKind::podman:
      return make_podman(std::move(run));
    case EngineKind::docker:
      return make_docker(std::move(run));
    case EngineKind::any:
      break;
  }
  throw Error("no container engine is named");
}

std::unique_ptr<Engine> choose_engine(EngineKind wanted, const Runner& run,
                                      const std::function<bool(const Engine&)>& suits) {
  Strings faults;
  std::unique_ptr<Engine> first;
  for (auto& engine : candidates(wanted, run)) {
    if (auto fault = fault_of(*engine); !fault.empty()) {
      faults.push_back(std::move(fault));
    } else if (suits(*engine)) {
      return std::move(engine);
    } else if (!first) {
      first = std::move(engine);
    }
  }
  if (first) return first;
  throw IsolationUnavailable(
      cat("this needs a container engine, and ", join(faults, ", and "),
          "; install podman, or start Docker's engine and join the group docker"));
}

std::vector<std::unique_ptr<Engine>> working_engines(EngineKind wanted, const Runner& run) {
  auto engines = candidates(wanted, run);
  std::erase_if(engines, [](const auto& engine) { return !fault_of(*engine).empty(); });
  return engines;
}

bool is_engine_daemon(pid_t pid) {
  const auto name = read_attribute(cat("/proc/", pid, "/comm"));
  return std::ranges::any_of(candidates(EngineKind::any, run_plainly), [&](const auto& engine) {
    return has(engine->traits().daemons, name);
  });
}

}  // namespace heddle::isolation
