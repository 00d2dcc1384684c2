#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "protocol/results.h"
#include "results/tests/runner_command.h"
#include "support/base/text.h"

namespace heddle::results {

/// Tells whether a test runner has died in one step, although the step's exit code may be lost, as
/// with `runner | tee log`, and the runner's own output may show no sign of it.
///
/// The evidence is the exit statuses that bash has seen, what other shells print about a child that
/// a signal has ended, and runners that were started and printed no totals. Nothing tells whether a
/// program that has crashed was a test, so this is only for jobs with `fail-on: test`.
class LostDeaths {
 public:
  explicit LostDeaths(std::string_view script);

  /// Whole lines of either stream.
  void read_output(std::string_view lines);
  /// `prints_to_step` if the shell's standard output was the step's.
  void note_start(std::string_view command, bool prints_to_step);
  /// Those of a pipeline's members. The members are the last of `recent_commands`, unless one is a
  /// subshell or a loop. A command that is not known is empty.
  void note_statuses(const std::vector<int>& statuses, const Strings& recent_commands);

  /// The failed test that stands for the first death; nothing if there was none.
  [[nodiscard]] std::optional<protocol::TestCase> failure() const;

 private:
  void read_line(std::string_view line);
  void note_status(int status, const RunnerCommand& command);

  /// The script sends a runner's output to a file or through a filter, or does not wait for it.
  bool may_hide_totals_ = false;
  bool script_may_kill_ = false;
  /// From here on, SIGTERM and SIGKILL may be the script's own.
  bool has_killed_ = false;
  std::size_t starts_ = 0;
  /// The starts whose totals must be in the output.
  std::map<Runner, std::size_t> totals_due_;
  std::map<Runner, std::size_t> totals_seen_;
  /// `pytest -qq` has no other totals than its last line of progress.
  std::size_t full_progress_lines_ = 0;
  std::optional<protocol::TestCase> killed_;
  std::optional<protocol::TestCase> reported_by_shell_;
  /// A runner whose SIGKILL bash has reported. It has died unless a script has run `kill`.
  std::optional<protocol::TestCase> killed_in_background_;
  /// A runner with an exit code that is not 0. It has died if it printed no totals.
  std::optional<protocol::TestCase> exited_;
};

}  // namespace heddle::results
