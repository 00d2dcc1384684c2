#pragma once

#include <map>
#include <optional>
#include <string_view>
#include <vector>

#include "protocol/results.h"
#include "results/tests/runner_command.h"
#include "support/base/text.h"

namespace heddle::results {

/// Detects that a test runner died during a step, even if its exit code is lost, as with
/// `runner | tee log`, and its own output shows no sign of the crash.
///
/// The evidence is the exit statuses that bash has seen, the messages that other shells print about
/// a child killed by a signal, and runners that were started but printed no totals. A crashed
/// program cannot be proved to be a test, so only jobs with `fail-on: test` use this class.
class RunnerCrashes {
 public:
  explicit RunnerCrashes(std::string_view script);

  /// Reads complete lines of the step's standard output or standard error.
  void read_output(std::string_view lines);
  /// Records that the shell started `command`. `prints_to_step` is true if the shell's standard
  /// output was the step's own.
  void note_start(std::string_view command, bool prints_to_step);
  /// Records the exit statuses of a pipeline's commands. The commands are the last entries of
  /// `recent_commands`, unless one is a subshell or a loop. An unknown command is an empty string.
  void note_statuses(const std::vector<int>& statuses, const Strings& recent_commands);

  /// Returns a failed test that describes the first crash, or nullopt if there was none.
  [[nodiscard]] std::optional<protocol::TestCase> failure() const;

 private:
  void read_line(std::string_view line);
  void note_status(int status, const RunnerCommand& command);

  /// Whether the script redirects or filters a runner's output, or does not wait for the runner.
  bool may_hide_totals_ = false;
  bool script_may_kill_ = false;
  /// Whether a command such as `kill` has run, so that the script itself may have sent a later
  /// SIGTERM or SIGKILL.
  bool has_killed_ = false;
  std::size_t starts_ = 0;
  /// For each kind of runner, the number of starts whose totals must appear in the output.
  std::map<Runner, std::size_t> totals_due_;
  std::map<Runner, std::size_t> totals_seen_;
  /// The number of "[100%]" progress lines, which are the only totals that `pytest -qq` prints.
  std::size_t full_progress_lines_ = 0;
  std::optional<protocol::TestCase> killed_;
  std::optional<protocol::TestCase> reported_by_shell_;
  /// A runner that bash reported as killed by SIGKILL. It counts unless the script has run `kill`.
  std::optional<protocol::TestCase> killed_in_background_;
  /// A runner that exited with a non-zero code. It counts if the runner printed no totals.
  std::optional<protocol::TestCase> exited_;
};

}  // namespace heddle::results
