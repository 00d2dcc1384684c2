#include "job/isolation/sandbox/sandbox_network.h"

#include <sys/wait.h>
#include <unistd.h>

#include "job/isolation/common/isolation_unavailable.h"
#include "job/isolation/sandbox/sandbox.h"
#include "support/os/files.h"
#include "support/os/machine.h"
#include "support/os/sockets.h"

namespace heddle::isolation {
namespace {

[[noreturn]] void throw_no_network(std::string_view cause, std::string_view remedy) {
  throw IsolationUnavailable(
      cat("an untrusted job needs a network of its own, and ", cause, "; ", remedy));
}

}  // namespace

SandboxNetwork::Child::~Child() {
  if (pid != 0) ::waitpid(pid, nullptr, 0);
}

SandboxNetwork::SandboxNetwork() {
  start_holder();
  const auto slirp = find_program("slirp4netns", get_variable("PATH"));
  if (slirp.empty())
    throw_no_network("slirp4netns is not installed", "run \"sudo apt install slirp4netns\"");
  if (::access("/dev/net/tun", R_OK | W_OK) != 0) {
    throw_no_network("this user cannot open /dev/net/tun",
                     "run \"sudo modprobe tun\", and give that file its usual mode, 666");
  }
  start_slirp(slirp);
  try {
    namespace_->block_host_addresses();
  } catch (const Error& error) {
    throw_no_network(error.what(), "the kernel needs CONFIG_IP_MULTIPLE_TABLES");
  }
}

// bubblewrap makes the namespace, since AppArmor may let no other program make one.
void SandboxNetwork::start_holder() {
  const auto bwrap = find_program("bwrap", get_variable("PATH"));
  if (bwrap.empty()) throw IsolationUnavailable(diagnose_sandbox("").message({}));
  auto link = SocketPair::open();
  const MemoryFile errors;
  bubblewrap_.pid = spawn({bwrap,
                           {"bwrap", "--dev-bind", "/", "/", "--unshare-net", "--cap-add",
                            "CAP_NET_ADMIN", "--", own_program(), "network", "hold", ""},
                           inherited_environment(),
                           "/"},
                          {link.theirs.get(), -1, errors.fd()}, Grouping::own_session);
  link.theirs.close();
  try {
    namespace_ = std::make_unique<NetworkNamespace>(std::move(link.ours));
    holder_pid_ = namespace_->holder_pid();
  } catch (const Error& error) {
    const auto said = errors.content();
    throw IsolationUnavailable(diagnose_sandbox(said.empty() ? error.what() : said).message({}));
  }
}

void SandboxNetwork::start_slirp(const std::string& program) {
  auto link = SocketPair::open();
  auto ready = Pipe::open();
  const MemoryFile errors;
  // The shell only moves the two descriptors away from the standard ones.
  Strings argv = {"sh", "-c", "exec \"$@\" 3<&0 4>&1 </dev/null >/dev/null", "sh", program};
  argv.insert(argv.end(), {"--configure", "--mtu=65520", "--disable-host-loopback",
                           "--enable-seccomp", "--exit-fd=3", "--ready-fd=4"});
  // slirp4netns reads the job's packets, so it should not stay root. Only root can confine it so.
  if (::geteuid() == 0) argv.emplace_back("--enable-sandbox");
  argv.insert(argv.end(), {cat(holder_pid_), "tap0"});
  slirp_.pid = spawn({"/bin/sh", std::move(argv), inherited_environment(), "/"},
                     {link.theirs.get(), ready.writer.get(), errors.fd()}, Grouping::own_session);
  slirp_link_ = std::move(link.ours);
  ready.writer.close();
  if (!read_some(ready.reader.get()).empty()) return;
  auto lines = words(errors.content(), "\n");
  std::erase_if(lines, [](const std::string& line) { return line.starts_with("WARNING"); });
  throw_no_network(
      cat("slirp4netns fails (", lines.empty() ? "silently" : printable(lines[0]), ')'),
      "fix that error and try again");
}

Command SandboxNetwork::around(Command command) const {
  if (!command.program.empty()) command.argv[0] = command.program;
  command.argv.insert(command.argv.begin(), {"heddle", "network", "join", cat(holder_pid_), ""});
  command.program = own_command("network").program;
  return command;
}

std::string SandboxNetwork::resolv_conf() {
  std::string text = "nameserver 10.0.2.3\n";  // slirp4netns passes queries on to the machine's
  for (const auto& line : words(read_attribute("/etc/resolv.conf"), "\n")) {
    if (!line.starts_with("nameserver")) text += line + '\n';
  }
  return text;
}

}  // namespace heddle::isolation
