#include "job/debug/shell_session.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <array>
#include <cstdlib>

#include "support/base/error.h"
#include "support/os/files.h"

namespace heddle::job {
namespace {

constexpr double kWarningSeconds = 60;
constexpr double kRetrySeconds = 0.005;

std::string name_of_terminal(const Fd& master) {
  std::array<char, 64> name{};
  if (!master || ::unlockpt(master.get()) != 0 ||
      ::ptsname_r(master.get(), name.data(), name.size()) != 0)
    throw_errno("cannot open a terminal for the shell");
  return name.data();
}

}  // namespace

std::optional<int> ShellSession::run(Command command, const std::string& prelude) {
  while (review() == StopRequest::no && user_.kind.empty())
    processes_.wait(prepare_to_wait(), deadline());
  if (is_over_) return std::nullopt;

  const auto search_path = lookup(command.environment, "PATH") + ":/usr/bin:/bin";
  const auto bash = find_program("bash", search_path);
  const auto sh = find_program("sh", search_path);
  command.environment["TERM"] = user_.kind;
  const auto ends = user_.rows > 0 ? open_terminal() : open_pipes();
  if (user_.rows > 0) {
    // Only by opening it does a session get its terminal, and with that Ctrl-C and job control.
    command.argv = {sh, "-c", R"(exec "$@" -i <"$0")", name_of_terminal(from_shell_)};
    for (auto& word : bash.empty() ? Strings{sh} : Strings{bash, "--rcfile", prelude})
      command.argv.push_back(std::move(word));
    if (bash.empty()) command.environment["ENV"] = prelude;
  } else {
    command.argv = {bash.empty() ? sh : bash};
    user_.keys.insert(0, cat(". ", shell_quote(prelude), '\n'));
  }
  make_nonblocking(to_shell_.get());
  const auto exit = processes_.run_attached(
      command, {ends.reader.get(), ends.writer.get(), ends.writer.get()}, *this);
  for (const Instant limit = now() + 1; now() < limit && pass_on_output();) log_.flush();
  return exit.stopped ? std::nullopt : std::optional(exit.code);
}

Pipe ShellSession::open_terminal() {
  from_shell_ = Fd(::posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC));
  const auto name = name_of_terminal(from_shell_);
  to_shell_ = Fd(::fcntl(from_shell_.get(), F_DUPFD_CLOEXEC, 0));
  resize();
  return {open_file(name, O_RDWR | O_NOCTTY), open_file(name, O_RDWR | O_NOCTTY)};
}

Pipe ShellSession::open_pipes() {
  auto input = Pipe::open();
  auto output = Pipe::open();
  to_shell_ = std::move(input.writer);
  from_shell_ = std::move(output.reader);
  return {std::move(input.reader), std::move(output.writer)};
}

void ShellSession::resize() const {
  const winsize size{static_cast<unsigned short>(user_.rows),
                     static_cast<unsigned short>(user_.columns)};
  ::ioctl(from_shell_.get(), TIOCSWINSZ, &size);
}

std::vector<int> ShellSession::prepare_to_wait() {
  pass_on_keys();
  log_.flush();
  auto watched = interrupts_.descriptors();
  watched.push_back(from_shell_.get());
  return watched;
}

Instant ShellSession::deadline() const {
  if (is_over_) return kNever;
  if (!user_.keys.empty() && to_shell_) return now() + kRetrySeconds;
  const bool warns = !has_warned_ && idle_seconds_ > 2 * kWarningSeconds;
  return last_input_ + idle_seconds_ - (warns ? kWarningSeconds : 0);
}

StopRequest ShellSession::review() {
  const auto level = interrupts_.check();
  take_input();
  pass_on_output();
  if (!has_warned_ && !has_expired() && idle_seconds_ > 2 * kWarningSeconds &&
      now() >= last_input_ + idle_seconds_ - kWarningSeconds) {
    has_warned_ = true;
    log_.echo("\r\nheddle: this shell closes in a minute, unless you press a key\r\n");
  }
  is_over_ |= level != Interrupts::Level::none || has_expired() || (user_.closed && user_.rows > 0);
  if (!is_over_) return StopRequest::no;
  // An interactive shell ignores TERM, but not the end of its terminal.
  to_shell_.close();
  from_shell_.close();
  return StopRequest::now;
}

void ShellSession::take_input() {
  for (const auto& input : interrupts_.take<protocol::Terminal>()) {
    if (user_.kind.empty()) user_.kind = input.kind;
    if (user_.kind.empty() || is_over_) continue;  // typed for an earlier shell
    if (input.rows > 0) {
      user_.rows = input.rows;
      user_.columns = input.columns;
      resize();
    }
    user_.keys += input.keys;
    user_.closed |= input.closed;
    last_input_ = now();
    has_warned_ = false;
  }
}

void ShellSession::pass_on_keys() {
  if (!to_shell_) return;
  const auto count = ::write(to_shell_.get(), user_.keys.data(), user_.keys.size());
  if (count > 0) user_.keys.erase(0, static_cast<std::size_t>(count));
  if (user_.keys.empty() && user_.closed) to_shell_.close();
}

bool ShellSession::pass_on_output() {
  const auto bytes =
      from_shell_ && is_readable(from_shell_.get()) ? read_some(from_shell_.get()) : "";
  if (!bytes.empty()) log_.echo(bytes);
  return !bytes.empty();
}

}  // namespace heddle::job
