#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "job/isolation/engines/engine.h"

// The container engines that heddle can drive. A new engine needs a file in this folder, a case in
// `make_engine`, and its name in `protocol::EngineKind`.
namespace heddle::isolation {

[[nodiscard]] std::unique_ptr<Engine> make_podman(Runner run);
[[nodiscard]] std::unique_ptr<Engine> make_docker(Runner run);
/// Throws `Error` for `EngineKind::any`.
[[nodiscard]] std::unique_ptr<Engine> make_engine(protocol::EngineKind kind, Runner run);

/// Returns the first engine that works and `suits`, or else the first that works. An installed
/// client often has no engine behind it. Throws `IsolationUnavailable` if no engine works.
[[nodiscard]] std::unique_ptr<Engine> choose_engine(
    protocol::EngineKind wanted, const Runner& run,
    const std::function<bool(const Engine&)>& suits);

/// Returns all engines that work, the preferred one first.
[[nodiscard]] std::vector<std::unique_ptr<Engine>> working_engines(protocol::EngineKind wanted,
                                                                   const Runner& run);

/// Returns whether an engine shares this process among containers, so that no job may end it.
[[nodiscard]] bool is_engine_daemon(pid_t pid);

}  // namespace heddle::isolation
