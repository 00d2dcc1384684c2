#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace heddle::results {

/// The kind of test runner that a command starts.
enum class Runner : std::uint8_t {
  /// Not a test runner, or a runner that only lists its tests or prints its version.
  none,
  pytest,
  /// A program that is given `--gtest_brief`.
  brief_googletest,
  /// CTest, or a program with "test" as a word of its name, such as `unit_tests`.
  other,
};

/// The program that a simple shell command starts, as far as the unexpanded text shows.
struct RunnerCommand {
  /// The program's file name, found after any assignments and wrappers such as `timeout 60` and
  /// `python -m`.
  std::string program;
  Runner runner = Runner::none;
  bool has_timeout = false;
};

[[nodiscard]] RunnerCommand read_runner_command(std::string_view command);

}  // namespace heddle::results
