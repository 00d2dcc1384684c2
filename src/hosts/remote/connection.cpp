#include "hosts/remote/connection.h"

#include <fcntl.h>
#include <gnu/libc-version.h>
#include <poll.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "storage/file_io.h"
#include "support/base/digest.h"
#include "support/os/credentials.h"
#include "support/os/files.h"
#include "support/os/process_tree.h"

namespace heddle::hosts {
namespace {

constexpr const char* kOwnProgram = "/proc/self/exe";
constexpr std::size_t kMostNoise = kMebibyte;
constexpr std::size_t kComplaintsKept = 4096;

// The shell reads this from its input, so the user's login shell sees nothing but "/bin/sh". It
// is one compound command, which is read whole before anything runs; nothing more is sent unasked.
// `head` ends with the shell where it can: a Slurm without cgroups would lose track of it, and the
// job would never leave its node.
constexpr std::string_view kBootstrap = R"sh(
echo
echo "$mark system ${SLURMD_NODENAME:--} $(uname -sm) $(getconf GNU_LIBC_VERSION 2>/dev/null)"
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

/// For a login or a cluster that passes on no variables.
constexpr std::string_view kDefaults = R"sh(unset HEDDLE_LINK
export PATH HOME="${HOME:-$(getent passwd "$(id -u)" | cut -d : -f 6)}"
)sh";

/// heddle's own folder there, as a word for the shell. `LocalHost::for_remote_workers` finds the
/// same.
std::string top_folder(const std::string& work_dir) {
  if (work_dir.empty()) return R"sh("${XDG_CACHE_HOME:-$HOME/.cache}"/heddle)sh";
  return cat(work_dir.starts_with('/') ? "" : "\"$HOME\"/",
             shell_quote(cat(without_prefix(work_dir, "~/"), "/.heddle-")), "$(id -u)");
}

std::string bootstrap(const std::string& marker, const std::string& work_dir) {
  // A stripped copy has the same build id.
  const auto size = storage::size_of(open_file(kOwnProgram, O_RDONLY).get());
  return cat("{ ", kDefaults, "mark=", marker, " size=", size, " top=", top_folder(work_dir),
             " version=", protocol::build_id(), '-', size, kBootstrap, "}\n");
}

std::string own_processor() {
  utsname kernel{};
  ::uname(&kernel);
  return kernel.machine;
}

}  // namespace

std::string greeting(std::string_view marker) {
  return cat('\n', marker, " ready ", protocol::build_id(), '\n');
}

std::optional<double> pause_before_retry(std::string_view complaint, int tried) {
  constexpr int kMostTries = 8;
  const auto passing = {"kex_exchange_identification", "Socket timed out",
                        "Zero Bytes were transmitted"};
  if (tried >= kMostTries ||
      std::ranges::none_of(passing, [&](const char* text) { return contains(complaint, text); }))
    return std::nullopt;
  // By chance, so that those that were dropped together do not come back together.
  const double chance = std::stoi(random_token().substr(0, 2), nullptr, 16) / 255.0;
  return tried * (0.1 + (chance / 2));
}

// The first value of an option counts, so the settings can override ours. An existing master
// connection is used, but none is started: it would tie other jobs to this one's end.
Command command_on(const protocol::Access& access, const Strings& argv) {
  if (access.ssh.empty()) {
    // srun hands its variables on to the node, and needs no credential but Slurm's own.
    auto environment = environment_for_jobs();
    if (const auto token = get_variable("SLURM_JWT"); !token.empty())
      environment["SLURM_JWT"] = token;
    return {"", argv, std::move(environment), "/"};
  }
  Strings ssh = {"ssh"};
  ssh.insert(ssh.end(), access.ssh_args.begin(), access.ssh_args.end());
  for (const char* option : {"BatchMode=yes", "ControlMaster=no", "ForwardAgent=no",
                             "ForwardX11=no", "ClearAllForwardings=yes", "RemoteCommand=none"})
    ssh.insert(ssh.end(), {"-o", option});
  ssh.insert(ssh.end(), {"-T", "--", access.ssh});
  for (const auto& word : argv) ssh.push_back(shell_quote(word));
  return {"", std::move(ssh), inherited_environment(), ""};
}

HostConnection::HostConnection(const protocol::Access& access, const std::string& work_dir,
                               Strings launcher, const std::string& token)
    : access_(access), marker_("heddle-" + random_token()), unsent_(bootstrap(marker_, work_dir)) {
  launcher.emplace_back("/bin/sh");
  auto command = command_on(access, launcher);
  command.environment["HEDDLE_LINK"] = token;
  // Inside an allocation, these would make the job a step of that one.
  if (command.environment.contains("SLURM_JOB_ID")) {
    std::erase_if(command.environment, [](const auto& entry) {
      return entry.first.starts_with("SLURM_") && entry.first != "SLURM_CONF";
    });
  }
  auto in = Pipe::open();
  auto out = Pipe::open();
  auto errors = Pipe::open();
  pid_ = spawn(command, {in.reader.get(), out.writer.get(), errors.writer.get()},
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
  read_complaints();
  if (entries[0].revents != 0) {
    const auto bytes = read_some(output_.get());
    if (bytes.empty()) throw_ended();
    heard_ += bytes;
    noise_ += bytes.size();
    if (noise_ > kMostNoise)
      throw Error(
          "its login prints without end; keep start-up files quiet when there is no terminal");
    for (auto end = heard_.find('\n'); end != std::string::npos && !ready_;
         end = heard_.find('\n')) {
      take_line(std::string_view(heard_).substr(0, end));
      heard_.erase(0, end + 1);
    }
  }
  if (!ready_ && now() >= give_up_at_) {
    const auto said = complaint();
    throw Error(
        cat("no answer within ", format_duration(access_.timeout), said.empty() ? "" : ": ", said));
  }
  return ready_;
}

void HostConnection::take_line(std::string_view line) {
  const auto at = line.find(marker_ + ' ');
  if (at == std::string_view::npos) return;
  auto parts = words(line.substr(at), " \r");
  if (parts.size() > 2 && parts[1] == "system") {
    // Slurm would read a name with a slash as a file's.
    if (node_.empty() && std::ranges::all_of(parts[2], [](char c) {
          return is_alphanumeric(c) || contains("-_.", {&c, 1});
        }))
      node_ = parts[2];
    parts.erase(parts.begin() + 2);
  }
  parts.resize(6);
  if (parts[1] == "system" && system_.empty()) {
    system_.assign(parts.begin() + 2, parts.end());
    allow(0);
    if (parts[2] != "Linux" || parts[3] != own_processor()) {
      throw UnfitHost(cat("it is ", quote(cat(parts[2], ' ', parts[3])),
                          ", and this heddle is built for Linux ", own_processor(),
                          "; start the run on a machine of that kind"));
    }
  } else if (parts[1] == "send" && !sent_) {
    sent_ = true;
    program_ = open_file(kOwnProgram, O_RDONLY);
  } else if (parts[1] == "ready") {
    if (parts[2] != protocol::build_id())
      throw UnfitHost("its copy of heddle is another build; remove its folder heddle/workers");
    ready_ = true;
  }
}

void HostConnection::throw_ended() {
  constexpr double kExitSeconds = 2;
  close(kExitSeconds);
  const auto said = complaint();
  if (!has_answered()) {
    const auto* remedy = contains(said, "Host key verification failed")
                             ? "; connect once with ssh, and check its key"
                             : "";
    throw Error(said.empty() ? cat("the connection ended with exit code ", exit_code_)
                             : said + remedy);
  }
  if (contains(complaints_, "GLIBC_") || (system_[2] != "glibc" && contains(said, "not found"))) {
    throw UnfitHost(cat("its C library is ",
                        system_[2] == "glibc" ? "glibc " + printable(system_[3]) : "not glibc",
                        ", and this heddle was built with glibc ", ::gnu_get_libc_version(),
                        "; use one that was built on a system as old as that host (", said, ')'));
  }
  throw Error(cat("heddle cannot be put or started there: ",
                  said.empty() ? cat("exit code ", exit_code_) : said,
                  "; its work-dir must be a folder in which programs can be written and run, "
                  "and a damaged copy in its folder \"workers\" must be removed"));
}

void HostConnection::read_complaints() {
  if (!errors_ || !is_readable(errors_.get())) return;
  const auto bytes = read_some(errors_.get());
  if (bytes.empty()) errors_.close();
  complaints_ += bytes;
  if (complaints_.size() > kComplaintsKept)
    complaints_.erase(0, complaints_.size() - kComplaintsKept);
}

std::string HostConnection::complaint() const {
  constexpr std::size_t kLines = 2;
  auto lines = words(complaints_, "\r\n");
  if (lines.size() > kLines) lines.erase(lines.begin(), lines.end() - kLines);
  return printable(join(lines, " ").substr(0, 400));
}

bool HostConnection::await_exit(Instant deadline) {
  for (int pause_ms = 1;; pause_ms = std::min(pause_ms + 1, 50)) {
    siginfo_t exited{};
    ::waitid(P_PID, static_cast<id_t>(pid_), &exited, WEXITED | WNOHANG | WNOWAIT);
    read_complaints();
    if (exited.si_pid != 0 || now() >= deadline) return exited.si_pid != 0;
    wait_for_input({output_.get(), errors_.get()}, pause_ms);
    if (output_ && is_readable(output_.get()) && read_some(output_.get()).empty()) output_.close();
  }
}

// Until the process is reaped, its pid names its group alone.
bool HostConnection::close(double wait_hooks) {
  if (pid_ == 0) return exit_code_ == 0;
  input_.close();
  channel_ = protocol::Channel(-1, -1);
  const bool by_itself = await_exit(now() + wait_hooks);
  if (!by_itself) {
    ::kill(-pid_, SIGTERM);
    await_exit(now() + kGraceSeconds);
    ::kill(-pid_, SIGKILL);
  }
  exit_code_ = wait_for_exit(std::exchange(pid_, 0));
  if (!by_itself && exit_code_ == 0) exit_code_ = -1;
  return exit_code_ == 0;
}

}  // namespace heddle::hosts
