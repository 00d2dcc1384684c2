#include "hosts/slurm/cluster.h"

#include <poll.h>

#include <algorithm>

#include "hosts/ssh/command.h"
#include "support/base/units.h"
#include "support/os/credentials.h"

namespace heddle::hosts {
namespace {

/// Returns the command that runs `argv` on the login node, or here if the cluster has none.
Command slurm_command(const protocol::Access& access, const Strings& argv) {
  if (!access.ssh.empty()) return ssh_command(access, argv);
  // srun passes its environment on to the node, and needs no credential except Slurm's own.
  auto environment = environment_for_jobs();
  if (const auto token = get_variable("SLURM_JWT"); !token.empty())
    environment["SLURM_JWT"] = token;
  return {"", argv, std::move(environment), "/"};
}

/// Returns the words that `scontrol show` prints, or an empty list if the command fails.
Strings shown_words(const SlurmCluster& cluster, const Strings& what) {
  Strings argv = {"scontrol", "--all", "show"};
  argv.insert(argv.end(), what.begin(), what.end());
  try {
    return words(cluster.ask(argv), " ,\n");
  } catch (const Error&) {
    return {};
  }
}

/// Returns the rest of each word from `scontrol show` that starts with `key`.
Strings shown_values(const SlurmCluster& cluster, const Strings& what, std::string_view key) {
  Strings values;
  for (const auto& word : shown_words(cluster, what)) {
    if (word.starts_with(key)) values.push_back(word.substr(key.size()));
  }
  return values;
}

}  // namespace

bool is_temporary_fault(std::string_view error_output) {
  return is_dropped_login(error_output) || contains(error_output, "Socket timed out") ||
         contains(error_output, "Zero Bytes were transmitted");
}

std::string SlurmCluster::settings_path() const {
  return cat("hosts.", printable(access.name), ".slurm");
}

std::optional<std::string> SlurmCluster::option(std::string_view name,
                                                std::string_view letter) const {
  const auto args = settings().args;
  std::optional<std::string> value;
  for (std::size_t at = 0; at < args.size(); ++at) {
    const auto& word = args[at];
    if (word == name || word == letter) {
      value = at + 1 < args.size() ? args[at + 1] : "";
    } else if (word.starts_with(cat(name, '='))) {
      value = word.substr(name.size() + 1);
    } else if (!letter.empty() && word.starts_with(letter)) {
      value = word.substr(letter.size());
    }
  }
  return value;
}

Strings SlurmCluster::partitions() const {
  return words(option("--partition", "-p").value_or(settings().partition), ",");
}

ShellLauncher SlurmCluster::launcher(Strings srun) const {
  srun.emplace_back("/bin/sh");
  auto shell =
      access.ssh.empty() ? ShellLauncher{slurm_command(access, srun)} : ssh_launcher(access, srun);
  shell.node_variable = "SLURMD_NODENAME";
  // Inside an allocation, these variables would make the job a step of that allocation.
  if (auto& environment = shell.command.environment; environment.contains("SLURM_JOB_ID")) {
    std::erase_if(environment, [](const auto& entry) {
      return entry.first.starts_with("SLURM_") && entry.first != "SLURM_CONF";
    });
  }
  return shell;
}

std::string SlurmCluster::ask(const Strings& argv) const {
  auto command = slurm_command(access, argv);
  // A user's SQUEUE_*, SINFO_* and SCANCEL_* variables would filter or reshape the output.
  std::erase_if(command.environment, [](const auto& entry) {
    return among(split(entry.first, '_')[0], "SQUEUE SINFO SCANCEL");
  });
  overlay(command.environment, variables);
  for (int tried = 1;; ++tried) {
    const auto result = capture_within(command, access.timeout);
    if (!result)
      throw Error(cat(argv[0], " did not answer within ", format_duration(access.timeout)));
    if (result->exit_code == 0) return result->out;
    const auto pause = is_temporary_fault(result->err) ? backoff_pause(tried) : std::nullopt;
    if (!pause) throw Error(printable(first_line(trim(result->err))));
    ::poll(nullptr, 0, milliseconds_until(now() + *pause));
  }
}

std::vector<Strings> SlurmCluster::table(Strings argv, std::string_view format) const {
  const auto columns = std::ranges::count(format, '|');
  argv.insert(argv.end(), {"--noheader", cat("--format=", format, "|end")});
  std::vector<Strings> rows;
  for (const auto& line : words(ask(argv), "\n")) {
    const auto row = split(line, '|');
    if (row.back() == "end" && std::ssize(row) > columns + 1)
      rows.emplace_back(row.end() - columns - 1, row.end() - 1);
  }
  return rows;
}

// Without --all, hidden partitions are left out. Without --exact, unlike nodes share a line.
NodeGroups SlurmCluster::nodes() const {
  const auto wanted = partitions();
  NodeGroups found;
  for (auto& row : table({"sinfo", "--all", "--exact"}, "|%P|%a|%l|%G|%T|%D|%c|%B")) {
    const bool is_default = row[0].ends_with('*');
    if (is_default) row[0].pop_back();
    if (wanted.empty() ? !is_default : !has(wanted, row[0])) continue;
    const auto cpus = parse_unsigned(row[6]).value_or(1);
    found.push_back({row[0], row[1] == "up", row[2], row[3], row[4],
                     parse_unsigned(row[5]).value_or(0),
                     std::min(cpus, parse_unsigned(row[7]).value_or(cpus))});
  }
  return found;
}

std::vector<SlurmCluster::OwnJob> SlurmCluster::own_jobs() const {
  std::vector<OwnJob> jobs;
  for (const auto& row : table({"squeue", "--me", "--all", "--states=all"}, "|%j|%T|%a|%N"))
    jobs.push_back({row[1], row[0], row[2], !trim(row[3]).empty()});
  return jobs;
}

const Strings& SlurmCluster::config() const {
  if (known_config.empty()) known_config = shown_words(*this, {"config"});
  return known_config;
}

bool SlurmCluster::chooses_cpus(const std::string& partition, bool with_gpus) const {
  const auto chooses = [&](const std::string& word) {
    return among(word, "OverSubscribe=EXCLUSIVE Exclusive=NODE Exclusive=TOPO select/linear") ||
           (with_gpus && contains(word, "DefCpuPerGPU="));
  };
  return std::ranges::any_of(shown_words(*this, {"partition", partition}), chooses) ||
         std::ranges::any_of(config(), chooses);
}

std::string SlurmCluster::account() const {
  if (auto given = option("--account", "-A")) return *given;
  try {
    const auto user = words(ask({"id", "-un"}), "\n");
    if (user.empty()) return {};
    const auto found =
        shown_values(*this, {"assoc_mgr", "flags=users", "users=" + user.back()}, "DefAccount=");
    return found.size() == 1 ? found[0] : "";
  } catch (const Error&) {
    return {};
  }
}

bool SlurmCluster::account_is_idle() const {
  // With PrivateData=jobs, the jobs of the account's other users are not shown.
  if (has(config(), "jobs")) return false;
  const auto name = account();
  try {
    return !name.empty() &&
           std::ranges::all_of(
               table({"squeue", "--all", "--states=all", "--account=" + name}, "|%N"),
               [](const Strings& row) { return trim(row[0]).empty(); });
  } catch (const Error&) {
    return false;
  }
}

std::optional<std::size_t> SlurmCluster::time_limit_under(std::size_t minutes) const {
  auto limits = shown_values(*this, {"assoc_mgr", "flags=qos"}, "MaxWallPJ=");
  if (const auto name = account(); !name.empty()) {
    std::ranges::move(
        shown_values(*this, {"assoc_mgr", "flags=assoc", "accounts=" + name}, "MaxWallPJ="),
        std::back_inserter(limits));
  }
  std::size_t longest = 0;
  for (const auto& text : limits) {
    if (const auto limit = parse_unsigned(text).value_or(0); limit < minutes)
      longest = std::max<std::size_t>(longest, limit);
  }
  return longest == 0 ? std::nullopt : std::optional(longest);
}

}  // namespace heddle::hosts
