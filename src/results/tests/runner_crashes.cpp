#include "results/tests/runner_crashes.h"

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>

#include "results/format/report_text.h"
#include "support/base/escapes.h"

namespace heddle::results {
namespace {

constexpr int kSignalStatusBase = 128;
constexpr int kStatusOfTimeout = 124;
constexpr int kStatusOfSkip = 77;

struct FatalSignal {
  int number;
  /// The text that shells and Make print for the signal.
  std::string_view description;
};
/// The signals that mean a crash, because no script sends them to stop a program.
constexpr auto kCrashSignals = std::to_array<FatalSignal>({{SIGILL, "Illegal instruction"},
                                                           {SIGTRAP, "Trace/breakpoint trap"},
                                                           {SIGABRT, "Aborted"},
                                                           {SIGBUS, "Bus error"},
                                                           {SIGFPE, "Floating point exception"},
                                                           {SIGSEGV, "Segmentation fault"},
                                                           {SIGXCPU, "CPU time limit exceeded"},
                                                           {SIGSYS, "Bad system call"}});
constexpr auto kWordsOfPytestTotals = std::to_array<std::string_view>(
    {" passed", " failed", " skipped", " xfailed", " xpassed", " deselected", " error", " warning",
     " collected", "no tests ran"});

protocol::TestCase crash_of(std::string_view program, std::string message) {
  return {.tool = "shell",
          .name = cat('(', program, " did not finish)"),
          .status = "failed",
          .message = std::move(message)};
}

/// Whether a line of a script may keep a runner's totals out of the step's output. Copying the
/// output with `tee` does not.
bool diverts_output(std::string_view line, bool script_waits) {
  auto rest = replace_all(replace_all(line, "2>&1", ""), "|&", "|");
  for (const auto* harmless : {"||", "&&", "| tee ", "|tee "})
    rest = replace_all(rest, harmless, "");
  return rest.find_first_of(script_waits ? "|>" : "|>&") != kNotFound || contains(rest, "-qq") ||
         contains(rest, "no:terminal");
}

Runner runner_of_totals(std::string_view line) {
  if (contains(line, "[  PASSED  ] ")) return Runner::brief_googletest;
  if (contains(line, "All tests passed") || contains(line, "test cases: ") ||
      contains(line, "% tests passed") || line.ends_with(" backends passed"))
    return Runner::other;
  const auto time = up_to(past(line, " in "), " ");
  const bool is_timed = !time.empty() && is_digit(time[0]) && contains(time, ".") &&
                        (time.ends_with('s') || contains(line, " seconds"));
  return is_timed && holds_any(line, kWordsOfPytestTotals) ? Runner::pytest : Runner::none;
}

/// Returns the part of `line` that would be the signal's description, if the line is a shell's or
/// Make's report of a killed child.
std::string_view reported_signal(std::string_view line) {
  line = up_to(line, " (core dumped)");
  // "make: *** [Makefile:2: check] Aborted"
  if (among(line.substr(0, line.find_first_of(":[")), "make gmake") && contains(line, "] "))
    return up_to(line.substr(line.rfind("] ") + 2), " (ignored)");
  // bash: "a.sh: line 3: 4711 Aborted      ./tests"
  if (const auto rest = trim(past(past(line, ": line "), ": ")); !rest.empty())
    return all_digits(up_to(rest, " ")) ? up_to(past(rest, " "), "  ") : "";
  // dash and BusyBox print only the description, which may follow the dots of `pytest -q`.
  return line.substr(std::min(line.find_first_not_of(".sx"), line.size()));
}

}  // namespace

RunnerCrashes::RunnerCrashes(std::string_view script)
    : script_may_kill_(contains(script, "kill") || contains(script, "timeout ")) {
  for (const auto& line : words(replace_all(script, "\\\n", " "), "\n")) {
    const auto runner = std::min(line.find("pytest"), line.find("--gtest_brief"));
    if (runner != kNotFound && diverts_output(line.substr(runner), contains(script, "wait")))
      may_hide_totals_ = true;
  }
}

void RunnerCrashes::read_output(std::string_view lines) {
  constexpr std::size_t kLongestRead = 4096;
  while (!lines.empty()) {
    const auto line = lines.substr(0, lines.find('\n'));
    lines.remove_prefix(std::min(line.size() + 1, lines.size()));
    const auto end = line.substr(line.size() - std::min(line.size(), kLongestRead));
    read_line(has_controls(end) ? plain_text(end) : end);
  }
}

void RunnerCrashes::read_line(std::string_view line) {
  if (const auto runner = runner_of_totals(line); runner != Runner::none) ++totals_seen_[runner];
  if (line.ends_with("[100%]")) ++full_progress_lines_;
  if (reported_by_shell_) return;
  const auto description = reported_signal(line);
  // A shell also prints "Killed" when a script kills its own server. bash prints it even without
  // `wait`, and in scripts that heddle cannot read.
  const bool is_killed = description == "Killed" && !script_may_kill_ && !contains(line, ": line ");
  if (description == "Killed" && !script_may_kill_ && !is_killed) {
    const auto command = read_runner_command(trim(past(line, "Killed")));
    if (command.runner != Runner::none)
      killed_in_background_ = crash_of(command.program, "a shell reported: Killed");
  }
  if (is_killed || std::ranges::count(kCrashSignals, description, &FatalSignal::description) > 0)
    reported_by_shell_ = crash_of("a program", cat("a shell reported: ", description));
}

void RunnerCrashes::note_start(std::string_view command, bool prints_to_step) {
  const auto started = read_runner_command(command);
  has_killed_ = has_killed_ || among(started.program, "kill pkill killall xargs docker podman");
  if (started.runner == Runner::none) return;
  ++starts_;
  if (started.runner != Runner::other && prints_to_step && !may_hide_totals_)
    ++totals_due_[started.runner];
}

void RunnerCrashes::note_statuses(const std::vector<int>& statuses,
                                  const Strings& recent_commands) {
  for (std::size_t at = 0; at < statuses.size() && !killed_; ++at) {
    const auto back = statuses.size() - at;
    if (statuses[at] == 0) continue;
    note_status(statuses[at],
                back > recent_commands.size()
                    ? RunnerCommand()
                    : read_runner_command(recent_commands[recent_commands.size() - back]));
  }
}

void RunnerCrashes::note_status(int status, const RunnerCommand& command) {
  const int signal = status - kSignalStatusBase;
  const bool is_runner = command.runner != Runner::none;
  const bool may_be_wanted = has_killed_ || command.has_timeout || command.program.empty() ||
                             (command.program == "wait" && (starts_ == 0 || signal == SIGTERM));
  const bool is_stopped = (signal == SIGKILL || signal == SIGTERM) && (is_runner || !may_be_wanted);
  if (is_stopped || std::ranges::count(kCrashSignals, signal, &FatalSignal::number) > 0) {
    const auto how = cat("it was ended by SIG", ::sigabbrev_np(signal));
    const auto where =
        command.program.empty() ? "" : cat(", at or just after the command ", command.program);
    killed_ = is_runner ? crash_of(command.program, how) : crash_of("a program", how + where);
  } else if (is_runner && command.has_timeout && status == kStatusOfTimeout) {
    killed_ = crash_of(command.program, "timeout ended it");
  } else if (is_runner && status != kStatusOfSkip && !exited_) {
    exited_ = crash_of(command.program,
                       cat("it exited with code ", status, ", and the step printed no totals"));
  }
}

std::optional<protocol::TestCase> RunnerCrashes::failure() const {
  if (killed_) return killed_;
  if (reported_by_shell_) return reported_by_shell_;
  if (killed_in_background_ && !has_killed_) return killed_in_background_;
  auto seen = totals_seen_;
  if (seen[Runner::pytest] == 0) seen[Runner::pytest] = full_progress_lines_;
  std::size_t all_seen = 0;
  for (const auto& [runner, count] : seen) all_seen += count;
  if (exited_ && all_seen < starts_) return exited_;
  for (const auto& [runner, due] : totals_due_) {
    const bool is_pytest = runner == Runner::pytest;
    if (std::max(seen[runner], is_pytest ? full_progress_lines_ : 0) < due)
      return crash_of(is_pytest ? "pytest" : "googletest", "it was started and printed no totals");
  }
  return std::nullopt;
}

}  // namespace heddle::results
