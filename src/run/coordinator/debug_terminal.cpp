#include "run/coordinator/debug_terminal.h"

#include <unistd.h>

#include <array>
#include <csignal>

#include "output/terminal/queued_output.h"
#include "protocol/worker_messages.h"
#include "support/base/clock.h"
#include "support/base/error.h"

namespace heddle::run {
namespace {

/// The mode says how line ends are shown, so what was printed before must go out first.
void set_terminal_mode(const termios& mode) {
  if (auto* output = output::QueuedOutput::current()) output->catch_up();
  ::tcsetattr(STDIN_FILENO, TCSANOW, &mode);
}

}  // namespace

void DebugTerminal::open(int job, const protocol::JobPaused& pause) {
  if (options_.idle_seconds <= 0) throw Error(protocol::kOutOfTurn);
  leave(job);
  const auto place = options_.purpose == Options::Purpose::revisit
                         ? "this shell is where the job failed; exit leaves it"
                         : cat("paused where ", quote(pause.step),
                               " failed; leave this shell with retry, skip or abort");
  turns_.push_back({job, cat(place, ". It closes after ", format_duration(options_.idle_seconds),
                             " without input")});
  if (turns_.size() == 1) attach();
}

void DebugTerminal::close(int job, const protocol::JobUnpaused& end) {
  last_shell_ = end;
  leave(job);
}

void DebugTerminal::attach() {
  const auto& [job, greeting] = turns_.front();
  recorder_.record(job, history::Notice{greeting});
  recorder_.console().hold();

  auto size = output::ScreenSize::of(STDIN_FILENO);
  // To read the terminal from the background would stop the whole run.
  has_ended_ |= ::isatty(STDIN_FILENO) == 1 && size.rows == 0;
  if (termios mode{};
      size.rows > 0 && ::isatty(STDOUT_FILENO) == 1 && ::tcgetattr(STDIN_FILENO, &mode) == 0) {
    former_mode_ = mode;
    ::cfmakeraw(&mode);
    set_terminal_mode(mode);
    resizes_.emplace(std::vector{SIGWINCH});
  } else {
    size = {};
  }
  const auto kind = get_variable("TERM");
  send_(job, {size.rows, size.columns, kind.empty() ? "dumb" : kind, "", has_ended_});
}

void DebugTerminal::restore_mode() {
  if (former_mode_) set_terminal_mode(*former_mode_);
  former_mode_.reset();
  resizes_.reset();
}

void DebugTerminal::leave(int job) {
  const bool was_attached = !turns_.empty() && turns_.front().job == job;
  std::erase_if(turns_, [&](const Turn& turn) { return turn.job == job; });
  if (!was_attached) return;
  restore_mode();
  if (std::exchange(mid_line_, false)) recorder_.console().write("\n");
  recorder_.console().release();
  if (!turns_.empty()) attach();
}

void DebugTerminal::show(int job, std::string_view bytes) {
  if (turns_.empty() || turns_.front().job != job || bytes.empty()) return;
  output::print(bytes);
  mid_line_ = bytes.back() != '\n';
}

std::vector<int> DebugTerminal::descriptors() const {
  if (turns_.empty()) return {};
  return {has_ended_ ? -1 : STDIN_FILENO, resizes_ ? resizes_->fd() : -1};
}

void DebugTerminal::pass_on_input() {
  if (turns_.empty()) return;
  const int job = turns_.front().job;
  if (resizes_ && resizes_->take() != 0) {
    const auto size = output::ScreenSize::of(STDIN_FILENO);
    send_(job, {size.rows, size.columns});
  }
  if (has_ended_ || !is_readable(STDIN_FILENO)) return;
  // Little at a time, so that sending it never waits for a worker that is itself writing.
  std::array<char, 4096> keys{};
  const auto count = ::read(STDIN_FILENO, keys.data(), keys.size());
  has_ended_ = count <= 0;
  send_(job, {.keys = std::string(keys.data(), has_ended_ ? 0 : static_cast<std::size_t>(count)),
              .closed = has_ended_});
}

}  // namespace heddle::run
