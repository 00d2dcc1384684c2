#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace heddle::results {

enum class Runner : std::uint8_t {
  /// Also a runner that only lists its tests, or prints its version.
  none,
  pytest,
  /// A program that is given `--gtest_brief`.
  brief_googletest,
  /// CTest, or a program with "test" as a word of its name, such as `unit_tests`.
  other,
};

/// What a simple shell command starts, as far as its text tells before expansion.
struct RunnerCommand {
  /// Without its folder, and past assignments and wrappers such as `timeout 60` and `python -m`.
  std::string program;
  Runner runner = Runner::none;
  bool has_timeout = false;
};

[[nodiscard]] RunnerCommand read_runner_command(std::string_view command);

}  // namespace heddle::results
