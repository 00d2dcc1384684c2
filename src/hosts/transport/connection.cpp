#include "hosts/transport/connection.h"

#include <fcntl.h>
#include <gnu/libc-version.h>
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "storage/file_io.h"
#include "support/base/digest.h"
#include "support/os/files.h"
#include "support/os/process_group.h"
#include "support/os/process_tree.h"

namespace heddle::hosts {
namespace {

constexpr const char* kOwnProgram = "/proc/self/exe";
constexpr std::size_t kMostLoginBytes = kMebibyte;
constexpr std::size_t kErrorBytesKept = 4096;

// The shell reads this from its input, so the user's login shell sees nothing but "/bin/sh". It
// is one compound command, which is read whole before anything runs; nothing more is sent unasked.
// `head` ends with the shell where it can: a cluster without cgroups would lose track of it, and
// the job would never leave its node.
constexpr std::string_view kBootstrap = R"sh(
echo
echo "$mark system $node $(uname -sm) $(getconf GNU_LIBC_VERSION 2>/dev/null)"
if [ -e "$top" ] && [ ! -O "$top" ]; then echo "$top belongs to another user" >&2; exit 1; fi
folder=$top/workers/$version
if [ ! -x "$folder/heddle" ] || [ $(($(wc -c < "$folder/heddle"))) != "$size" ]; then
  mkdir -p "${top%/*}" && (umask 077 && mkdir -p "$folder") &&
    part=$(mktemp "$folder/part.XXXXXX") || exit
  tied="setpriv --pdeathsig KILL"
  $tied true 2>/dev/null || tied=
  echo "$mark send"
  $tied head -c "$size" > "$part" && [ $(($(wc -c < "$part"))) = "$size" ] &&
    chmod 700 "$part" && mv -f "$part" "$folder/heddle" || { rm -f "$part"; exit 1; }
fi
touch "$folder"
exec "$folder/heddle" remote-agent "$mark"
)sh";

/// These defaults are for a login or a cluster that passes on no variables.
constexpr std::string_view kDefaults = R"sh(unset HEDDLE_LINK
export PATH HOME="${HOME:-$(getent passwd "$(id -u)" | cut -d : -f 6)}"
)sh";

/// Returns heddle's folder on the host, as a shell word. `LocalHost::for_remote_workers` finds the
/// same.
std::string top_folder(const std::string& work_dir) {
  if (work_dir.empty()) return R"sh("${XDG_CACHE_HOME:-$HOME/.cache}"/heddle)sh";
  return cat(work_dir.starts_with('/') ? "" : "\"$HOME\"/",
             shell_quote(cat(without_prefix(work_dir, "~/"), "/.heddle-")), "$(id -u)");
}

std::string bootstrap(const std::string& marker, const std::string& work_dir,
                      const std::string& node_variable) {
  // A stripped copy has the same build id.
  const auto size = storage::size_of(open_file(kOwnProgram, O_RDONLY).get());
  return cat("{ ", kDefaults, "mark=", marker, " size=", size, " top=", top_folder(work_dir),
             " node=", node_variable.empty() ? "-" : cat("${", node_variable, ":--}"),
             " version=", protocol::Platform::own().protocol_version, '-', size, kBootstrap, "}\n");
}

}  // namespace

std::string greeting(std::string_view marker) {
  return cat('\n', marker, " ready ", protocol::Platform::own().protocol_version, '\n');
}

std::optional<double> backoff_pause(int attempts) {
  constexpr int kMostAttempts = 8;
  if (attempts >= kMostAttempts) return std::nullopt;
  // The pause is random, so that clients that were dropped together do not come back together.
  const double chance = std::stoi(random_token().substr(0, 2), nullptr, 16) / 255.0;
  return attempts * (0.1 + (chance / 2));
}

HostConnection::HostConnection(ShellLauncher launcher, double timeout, const std::string& work_dir,
                               const std::string& token)
    : timeout_(timeout),
      remedies_(std::move(launcher.remedies)),
      marker_("heddle-" + random_token()),
      unsent_(bootstrap(marker_, work_dir, launcher.node_variable)) {
  launcher.command.environment[kLauncherTokenVariable] = token;
  auto in = Pipe::open();
  auto out = Pipe::open();
  auto errors = Pipe::open();
  pid_ = spawn(launcher.command, {in.reader.get(), out.writer.get(), errors.writer.get()},
               Grouping::own_session);
  input_ = std::move(in.writer);
  output_ = std::move(out.reader);
  errors_ = std::move(errors.reader);
  make_nonblocking(input_.get());
  channel_ = protocol::Channel(output_.get(), input_.get());
  allow(0);
}

bool HostConnection::send_more() {
  if (unsent_.empty() && program_) unsent_ = read_some(program_.get());
  if (unsent_.empty()) {
    program_.close();
    return false;
  }
  const auto count = ::write(input_.get(), unsent_.data(), unsent_.size());
  if (count < 0 && (errno == EAGAIN || errno == EINTR)) return false;
  if (count < 0) program_.close();  // its output ends too, with the reason
  unsent_.erase(0, count < 0 ? unsent_.size() : static_cast<std::size_t>(count));
  if (program_) allow(0);
  return true;
}

bool HostConnection::advance(const std::vector<int>& others, Instant deadline) {
  while (send_more()) continue;
  std::vector<pollfd> entries = {{output_.get(), POLLIN, 0},
                                 {errors_.get(), POLLIN, 0},
                                 {unsent_.empty() ? -1 : input_.get(), POLLOUT, 0}};
  for (const int fd : others) entries.push_back({fd, POLLIN, 0});
  ::poll(entries.data(), entries.size(), milliseconds_until(std::min(deadline, give_up_at_)));
  read_errors();
  if (entries[0].revents != 0) {
    const auto bytes = read_some(output_.get());
    if (bytes.empty()) throw_ended();
    unfinished_line_ += bytes;
    bytes_received_ += bytes.size();
    if (bytes_received_ > kMostLoginBytes)
      throw Error(
          "its login prints without end; keep start-up files quiet when there is no terminal");
    for (auto end = unfinished_line_.find('\n'); end != std::string::npos && !is_ready();
         end = unfinished_line_.find('\n')) {
      take_line(std::string_view(unfinished_line_).substr(0, end));
      unfinished_line_.erase(0, end + 1);
    }
  }
  if (!is_ready() && now() >= give_up_at_) {
    const auto printed = last_error();
    throw Error(
        cat("no answer within ", format_duration(timeout_), printed.empty() ? "" : ": ", printed));
  }
  return is_ready();
}

void HostConnection::take_line(std::string_view line) {
  const auto at = line.find(marker_ + ' ');
  if (at == std::string_view::npos) return;
  auto parts = words(line.substr(at), " \r");
  parts.resize(7);
  if (parts[1] == "system" && stage_ == Stage::launched) {
    take_system_line(std::move(parts));
  } else if (parts[1] == "send" && stage_ != Stage::copying_program) {
    stage_ = Stage::copying_program;
    program_ = open_file(kOwnProgram, O_RDONLY);
  } else if (parts[1] == "ready") {
    if (parts[2] != protocol::Platform::own().protocol_version)
      throw UnfitHost("its copy of heddle is another build; remove its folder heddle/workers");
    stage_ = Stage::ready;
  }
}

// The line reads "MARKER system NODE Linux x86_64 glibc 2.36", with "-" for no node.
void HostConnection::take_system_line(Strings parts) {
  stage_ = Stage::answered;
  allow(0);
  // The name goes into a launcher's options, where one with a slash could be taken for a file.
  const auto is_plain = [](char c) { return is_alphanumeric(c) || contains("-_.", {&c, 1}); };
  if (parts[2] != "-" && std::ranges::all_of(parts[2], is_plain)) node_ = std::move(parts[2]);
  if (parts[5] == "glibc") glibc_version_ = std::move(parts[6]);
  const protocol::Platform platform{parts[3], parts[4]};
  if (const auto& own = protocol::Platform::own(); !platform.runs_programs_of(own)) {
    throw UnfitHost(cat("it is ", quote(cat(platform.system, ' ', platform.processor)),
                        ", and this heddle is built for ", own.system, ' ', own.processor,
                        "; start the run on a machine of that kind"));
  }
}

void HostConnection::throw_ended() {
  constexpr double kExitSeconds = 2;
  close(kExitSeconds);
  const auto printed = last_error();
  if (!has_answered()) {
    for (const auto& [sign, remedy] : remedies_) {
      if (contains(printed, sign)) throw Error(cat(printed, "; ", remedy));
    }
    throw Error(printed.empty() ? cat("the connection ended with exit code ", exit_code_)
                                : printed);
  }
  if (contains(error_output_, "GLIBC_") ||
      (glibc_version_.empty() && contains(printed, "not found"))) {
    throw UnfitHost(cat("its C library is ",
                        glibc_version_.empty() ? "not glibc" : "glibc " + printable(glibc_version_),
                        ", and this heddle was built with glibc ", ::gnu_get_libc_version(),
                        "; use one that was built on a system as old as that host (", printed,
                        ')'));
  }
  throw Error(cat("heddle cannot be put or started there: ",
                  printed.empty() ? cat("exit code ", exit_code_) : printed,
                  "; its work-dir must be a folder in which programs can be written and run, "
                  "and a damaged copy in its folder \"workers\" must be removed"));
}

void HostConnection::read_errors() {
  if (!errors_ || !is_readable(errors_.get())) return;
  const auto bytes = read_some(errors_.get());
  if (bytes.empty()) errors_.close();
  error_output_ += bytes;
  if (error_output_.size() > kErrorBytesKept)
    error_output_.erase(0, error_output_.size() - kErrorBytesKept);
}

std::string HostConnection::last_error() const {
  constexpr std::size_t kLines = 2;
  auto lines = words(error_output_, "\r\n");
  if (lines.size() > kLines) lines.erase(lines.begin(), lines.end() - kLines);
  return printable(join(lines, " ").substr(0, 400));
}

bool HostConnection::await_exit(Instant deadline) {
  for (int pause_ms = 1;; pause_ms = std::min(pause_ms + 1, 50)) {
    siginfo_t exited{};
    ::waitid(P_PID, static_cast<id_t>(pid_), &exited, WEXITED | WNOHANG | WNOWAIT);
    read_errors();
    if (exited.si_pid != 0 || now() >= deadline) return exited.si_pid != 0;
    wait_for_input({output_.get(), errors_.get()}, pause_ms);
    if (output_ && is_readable(output_.get()) && read_some(output_.get()).empty()) output_.close();
  }
}

bool HostConnection::close(double timeout_seconds) {
  if (pid_ == 0) return exit_code_ == 0;
  input_.close();
  channel_ = protocol::Channel(-1, -1);
  const bool by_itself = await_exit(now() + timeout_seconds);
  if (!by_itself)
    stop_process_group(pid_, kGraceSeconds, [this](Instant deadline) { await_exit(deadline); });
  exit_code_ = wait_for_exit(std::exchange(pid_, 0));
  if (!by_itself && exit_code_ == 0) exit_code_ = -1;
  return exit_code_ == 0;
}

}  // namespace heddle::hosts
