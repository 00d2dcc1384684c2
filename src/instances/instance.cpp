#include "instances/instance.h"

#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "base/files.h"
#include "base/process.h"
#include "base/process_tree.h"
#include "protocol/codec.h"

namespace heddle::instances {
namespace {

constexpr const char* kStartMark = "HEDDLE_START";
constexpr std::string_view kStarted = "started";
constexpr double kStopSeconds = 10 * 60;
/// Between TERM and KILL, so that a request which is on its way gets its answer.
constexpr double kProviderGraceSeconds = 10;

/// Reaps every child, since a command may wait for a daemon of its own that this process has
/// adopted. True once `leader` has exited, which stays unreaped.
bool has_exited(pid_t leader) {
  while (true) {
    siginfo_t exited{};
    if (::waitid(P_ALL, 0, &exited, WEXITED | WNOHANG | WNOWAIT) != 0 || exited.si_pid == 0)
      return false;
    if (exited.si_pid == leader) return true;
    ::waitpid(exited.si_pid, nullptr, 0);
  }
}

/// Gives its output. Throws `Error`, whose message goes on from the command's name.
std::string call(const Command& command, Instant deadline, const std::vector<int>& interrupts) {
  const SignalQueue exits({SIGCHLD});
  // Not pipes, which a daemon that it starts would keep open.
  const MemoryFile out;
  const MemoryFile err;
  const pid_t pid = spawn(command, {-1, out.fd(), err.fd()}, Grouping::own_session);
  const auto await = [&](Instant until, std::vector<int> others) {
    while (!has_exited(pid)) {
      if (now() >= until || std::ranges::any_of(others, is_readable)) return false;
      others.push_back(exits.fd());
      wait_for_input(others, milliseconds_until(until));
      others.pop_back();
      static_cast<void>(exits.take());
    }
    return true;
  };
  const bool by_itself = await(deadline, interrupts);
  if (!by_itself) {
    ::kill(-pid, SIGTERM);  // until the leader is reaped, its pid names this group alone
    await(now() + kProviderGraceSeconds, {});
    ::kill(-pid, SIGKILL);
  }
  const int code = wait_for_exit(pid);
  if (by_itself && code == 0) return out.content();
  const auto lines = words(err.content(), "\r\n");
  const auto said = lines.empty() ? "" : ": " + printable(lines.back().substr(0, 500));
  if (by_itself) throw Error(cat("ended with exit code ", code, said));
  throw Error(cat(now() >= deadline ? "did not finish in time" : "was cancelled", said));
}

/// Adds the values of its secrets to `secrets`.
StringMap environment_for(const Instance& instance, Strings& secrets) {
  auto environment = inherited_environment();
  overlay(environment, instance.provider.variables);
  for (const auto& [name, source] : instance.provider.secrets)
    environment[name] = secrets.emplace_back(source.resolve());
  for (const auto& [name, value] : instance.inputs)
    environment["HEDDLE_INPUT_" + ascii_upper(replace_all(name, "-", "_"))] = value;
  environment["HEDDLE_INSTANCE"] = instance.name;
  environment["HEDDLE_PROFILE"] = instance.profile;
  environment["HEDDLE_TTL_SECONDS"] =
      cat(static_cast<std::size_t>(std::max(instance.provider.ttl, 1.0)));
  return environment;
}

/// Runs the command for `what`, "start" or "stop". Its secrets are masked in the error.
std::string call_provider(const Instance& instance, std::string_view what, const StringMap& more,
                          Instant deadline, const std::vector<int>& interrupts) {
  Strings secrets;
  auto environment = environment_for(instance, secrets);
  overlay(environment, more);
  const auto& line = what == "start" ? instance.provider.start : instance.provider.stop;
  try {
    return call(shell_command(line, std::move(environment)), deadline, interrupts);
  } catch (const Error& error) {
    std::string message = error.what();
    for (const auto& secret : secrets) {
      for (const auto& part : words(secret, "\r\n"))
        message = replace_all(message, printable(part), "***");
    }
    throw Error(cat("the provider's ", what, " command ", message));
  }
}

}  // namespace

// Tools that the command calls may print before the object.
Address Address::parse(std::string_view output) {
  expr::Value given;
  const auto text = cat('\n', trim(output));
  for (auto at = text.find("\n{"); at != std::string::npos && !given.is_object();
       at = text.find("\n{", at + 1)) {
    try {
      given = expr::parse_json(std::string_view(text).substr(at), expr::JsonDialect::standard);
    } catch (const Error&) {
      given = {};
    }
  }
  Address address{{"", given["ssh"].string()},
                  given["host"].string(),
                  given["id"].string(),
                  given["region"].string()};
  const auto& arguments = given["ssh-args"];
  for (const auto& each : arguments.array()) address.access.ssh_args.push_back(each.to_string());
  if (address.access.ssh.empty() == address.host.empty() || address.access.ssh.starts_with('-') ||
      !(arguments.is_array() || arguments.is_null())) {
    throw Error(
        cat("the provider's start command printed ", quote(trim(output)),
            R"(; it must end with {"ssh": DESTINATION, "ssh-args": [...]} or {"host": NAME})"));
  }
  return address;
}

std::string Instance::describe() const {
  return printable(cat(name, " (", provider.name, profile.empty() ? "" : ", ", profile, ')'));
}

Address Instance::start(const ledger::Entry& entry, Instant deadline,
                        const std::vector<int>& interrupts) const {
  const auto output = call_provider(*this, "start", {{kStartMark, token}}, deadline, interrupts);
  ledger::add_note(parent_path(entry.path()), name, kStarted);
  auto address = Address::parse(output);
  address.access.name = name;
  return address;
}

std::string Instance::stop(ledger::Entry& entry, int tries,
                           const std::function<void(const std::string&)>& on_failure) const {
  const bool started = has(entry.read().notes, kStarted);
  // A start that went on could make the instance after it has been stopped.
  if (!started && !token.empty()) end_bearers(kStartMark, token);
  for (int tried = 1, pause_ms = 500;; ++tried, pause_ms *= 2) {
    try {
      call_provider(*this, "stop", {{"HEDDLE_STARTED", started ? "true" : "false"}},
                    now() + kStopSeconds, {});
      entry.settle();
      return {};
    } catch (const Error& error) {
      if (tried >= tries) return error.what();
      if (on_failure) on_failure(error.what());
    }
    ::poll(nullptr, 0, pause_ms);
  }
}

}  // namespace heddle::instances
