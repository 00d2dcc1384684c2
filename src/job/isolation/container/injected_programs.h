#pragma once

#include <string>
#include <vector>

#include "support/os/process.h"

// Programs of the host that go along into a container. Each brings its own loader and libraries, so
// it starts in any image, also one with musl or with nothing at all.
namespace heddle::isolation {

struct InjectedPrograms {
  /// For the engine's `run`.
  Strings volumes;
  /// The ways to start the program inside, the best first.
  std::vector<Strings> commands;
};

/// The paths by which the loader finds a program's libraries, with its own among them.
[[nodiscard]] Strings own_libraries();
[[nodiscard]] Strings libraries_of(const std::string& program, const Runner& run);

/// It has one command.
[[nodiscard]] InjectedPrograms pack_own_program();
/// Empty if the host has no Node.js.
[[nodiscard]] InjectedPrograms pack_node(const Runner& run);

/// The engine's arguments that show `host` at `inside`.
[[nodiscard]] Strings volume(const std::string& host, std::string_view inside,
                             bool read_only = false);

}  // namespace heddle::isolation
