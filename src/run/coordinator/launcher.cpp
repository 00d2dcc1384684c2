#include "run/coordinator/launcher.h"

#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "job/isolation/engines/engine_list.h"
#include "output/terminal/footer.h"
#include "output/terminal/queued_output.h"
#include "output/terminal/terminal.h"
#include "run/coordinator/cancel_signals.h"
#include "run/recovery/recover.h"
#include "run/setup/exit_code.h"
#include "support/base/error.h"
#include "support/ledger/ledger.h"
#include "support/os/files.h"
#include "support/os/process_tree.h"

namespace heddle::run {
namespace {

/// The dead coordinator's workers and instance supervisors end by themselves.
/// They are waited for, unless a signal says not to.
void clean_up_after_coordinator(const SignalQueue& signals,
                                const std::vector<ProcessInfo>& inherited) {
  const auto is_adopted = [&](const ProcessInfo& child) {
    return child.session != ::getsid(0) && !isolation::is_engine_daemon(child.pid) &&
           std::ranges::find(inherited, child.pid, &ProcessInfo::pid) == inherited.end();
  };
  const auto program = real_path("/proc/self/exe");
  for (bool waits = true; waits && signals.take() == 0; wait_for_input({signals.fd()}, 10)) {
    waits = false;
    for (const auto& child : own_children()) {
      if (!is_adopted(child)) continue;
      if (child.zombie) ::waitpid(child.pid, nullptr, WNOHANG);
      waits |= !child.zombie && real_path(cat("/proc/", child.pid, "/exe")) == program;
    }
  }
  end_descendants(kGraceSeconds, is_adopted);
  output::print_error(describe(recover_everything(false)));
}

/// Stops this process as Ctrl-Z does, and returns when it is continued. The kernel does not stop a
/// process that no shell could continue.
void suspend() {
  sigset_t stop;
  sigemptyset(&stop);
  sigaddset(&stop, SIGTSTP);
  static_cast<void>(::raise(SIGTSTP));
  ::sigprocmask(SIG_UNBLOCK, &stop, nullptr);
  ::sigprocmask(SIG_BLOCK, &stop, nullptr);
}

/// Calls `coordinate`, and waits for the output's reader only once the run is over. `from_launcher`
/// gives the same bytes as `Launcher::signals`.
int coordinate_with_queued_output(const std::function<int()>& coordinate, const Fd& from_launcher) {
  const SignalQueue signals(cancelling_signals());
  output::QueuedOutput output({signals.fd(), from_launcher.get()});
  const auto finish_output = [&] {
    bool was_signalled = is_readable(from_launcher.get());
    if (was_signalled) static_cast<void>(read_some(from_launcher.get()));
    while (signals.take() != 0) was_signalled = true;
    return output.finish(was_signalled);
  };
  try {
    const int code = coordinate();
    return finish_output() || code != kExitSuccess ? code : kExitCancelled;
  } catch (const std::exception&) {
    finish_output();
    throw;
  }
}

}  // namespace

int run_under_launcher(const std::function<int(Launcher)>& coordinate) {
  // Children that this process had before it became heddle, such as the `tee` of `> >(tee)`.
  const auto inherited = own_children();
  const SignalQueue signals(cancelling_signals());
  const SignalQueue exits({SIGCHLD});
  // Ctrl-Z stops only the launcher and the output. A coordinator that stopped would hold up its
  // jobs.
  const SignalQueue stops({SIGTSTP});
  const auto self = ledger::this_process();
  termios mode{};
  const bool has_terminal = ::tcgetattr(STDIN_FILENO, &mode) == 0;
  auto for_run = Pipe::open();
  auto for_output = Pipe::open();
  become_subreaper();
  const pid_t child = ::fork();
  if (child < 0) throw_errno("cannot start the run");
  if (child == 0) {
    for_run.writer.close();
    for_output.writer.close();
    return coordinate_with_queued_output(
        [&] { return coordinate({self, std::move(for_run.reader)}); }, for_output.reader);
  }
  for_run.reader.close();
  for_output.reader.close();
  int status = 0;
  while (::waitpid(child, &status, WNOHANG) == 0) {
    wait_for_input({signals.fd(), exits.fd(), stops.fd()}, -1);
    static_cast<void>(exits.take());
    while (const int signal = signals.take()) {
      for (const auto* pipe : {&for_output, &for_run})
        static_cast<void>(write_all(pipe->writer.get(), std::string(1, static_cast<char>(signal))));
    }
    if (stops.take() != 0) {
      suspend();
      ::kill(child, SIGCONT);
    }
  }
  if (WIFEXITED(status)) return WEXITSTATUS(status);
  const output::QueuedOutput output({signals.fd()});
  // The coordinator may have been showing the live view, or a job's shell.
  if (has_terminal && output::ScreenSize::of(STDIN_FILENO).rows > 0)
    ::tcsetattr(STDIN_FILENO, TCSANOW, &mode);
  if (output::Palette::for_descriptor(STDOUT_FILENO).has_colour()) output::print("\x1b[J");
  output::print_error(cat("heddle: the run's coordinator was ended by signal ", WTERMSIG(status),
                          "; cleaning up\n"));
  clean_up_after_coordinator(signals, inherited);
  return kExitFailure;
}

}  // namespace heddle::run
