#include "hosts/remote/slurm_cluster.h"

#include <poll.h>

#include <algorithm>

#include "hosts/remote/connection.h"
#include "support/base/units.h"

namespace heddle::hosts {
namespace {

/// The words that `scontrol show` prints; none if it fails.
Strings shown_words(const Cluster& cluster, const Strings& what) {
  Strings argv = {"scontrol", "--all", "show"};
  argv.insert(argv.end(), what.begin(), what.end());
  try {
    return words(cluster.ask(argv), " ,\n");
  } catch (const Error&) {
    return {};
  }
}

/// Of those, what follows each `key`.
Strings shown_values(const Cluster& cluster, const Strings& what, std::string_view key) {
  Strings values;
  for (const auto& word : shown_words(cluster, what)) {
    if (word.starts_with(key)) values.push_back(word.substr(key.size()));
  }
  return values;
}

}  // namespace

std::string Cluster::settings_path() const {
  return cat("hosts.", printable(access.name), ".slurm");
}

std::optional<std::string> Cluster::option(std::string_view name, std::string_view letter) const {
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

Strings Cluster::partitions() const {
  return words(option("--partition", "-p").value_or(settings().partition), ",");
}

std::string Cluster::ask(const Strings& argv) const {
  auto command = command_on(access, argv);
  // A user's defaults for these would filter or reshape the answer.
  std::erase_if(command.environment, [](const auto& entry) {
    return among(split(entry.first, '_')[0], "SQUEUE SINFO SCANCEL");
  });
  overlay(command.environment, variables);
  for (int tried = 1;; ++tried) {
    const auto result = capture_within(command, access.timeout);
    if (!result)
      throw Error(cat(argv[0], " did not answer within ", format_duration(access.timeout)));
    if (result->exit_code == 0) return result->out;
    const auto pause = pause_before_retry(result->err, tried);
    if (!pause) throw Error(printable(first_line(trim(result->err))));
    ::poll(nullptr, 0, milliseconds_until(now() + *pause));
  }
}

std::vector<Strings> Cluster::table(Strings argv, std::string_view format) const {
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
NodeGroups Cluster::nodes() const {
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

std::vector<Cluster::OwnJob> Cluster::own_jobs() const {
  std::vector<OwnJob> jobs;
  for (const auto& row : table({"squeue", "--me", "--all", "--states=all"}, "|%j|%T|%a|%N"))
    jobs.push_back({row[1], row[0], row[2], !trim(row[3]).empty()});
  return jobs;
}

bool Cluster::chooses_cpus(const std::string& partition, bool with_gpus) const {
  const auto chooses = [&](const std::string& word) {
    return among(word, "OverSubscribe=EXCLUSIVE Exclusive=NODE Exclusive=TOPO select/linear") ||
           (with_gpus && contains(word, "DefCpuPerGPU="));
  };
  return std::ranges::any_of(shown_words(*this, {"partition", partition}), chooses) ||
         std::ranges::any_of(shown_words(*this, {"config"}), chooses);
}

std::string Cluster::account() const {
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

bool Cluster::account_is_idle() const {
  // With PrivateData=jobs, the jobs of the account's other users are not shown.
  if (has(shown_words(*this, {"config"}), "jobs")) return false;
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

std::optional<std::size_t> Cluster::time_limit_under(std::size_t minutes) const {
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
