#include "remote/allocation.h"

#include <poll.h>

#include <algorithm>
#include <cmath>

#include "base/units.h"
#include "fleet/gres.h"
#include "remote/connection.h"

namespace heddle::remote {
namespace {

/// How long a job may take to leave the queue once it has been ended: twice Slurm's `KillWait`.
constexpr double kCompletingSeconds = 60;

/// Runs one of Slurm's commands, and gives its output. Throws `Error`.
std::string ask(const Allocation& cluster, const Strings& argv) {
  auto command = command_on(cluster.access, argv);
  // A user's defaults for these would filter or reshape the answer.
  std::erase_if(command.environment, [](const auto& entry) {
    return among(split(entry.first, '_')[0], "SQUEUE SINFO SCANCEL");
  });
  overlay(command.environment, cluster.variables);
  for (int tried = 1;; ++tried) {
    const auto result = capture_within(command, cluster.access.timeout);
    if (!result)
      throw Error(cat(argv[0], " did not answer within ", format_duration(cluster.access.timeout)));
    if (result->exit_code == 0) return result->out;
    const auto pause = pause_before_retry(result->err, tried);
    if (!pause) throw Error(printable(first_line(trim(result->err))));
    ::poll(nullptr, 0, milliseconds_until(now() + *pause));
  }
}

/// `format` begins each column with "|", so that what a login has printed is told from the first.
std::vector<Strings> ask_table(const Allocation& cluster, Strings argv, std::string_view format) {
  const auto columns = std::ranges::count(format, '|');
  argv.insert(argv.end(), {"--noheader", cat("--format=", format, "|end")});
  std::vector<Strings> rows;
  for (const auto& line : words(ask(cluster, argv), "\n")) {
    const auto row = split(line, '|');
    if (row.back() == "end" && std::ssize(row) > columns + 1)
      rows.emplace_back(row.end() - columns - 1, row.end() - 1);
  }
  return rows;
}

struct Nodes {
  std::string partition;
  bool is_up = false;
  std::string time_limit;
  std::string gres;
  std::string state;
  std::size_t count = 0;
};

/// Those of the partitions that jobs go to.
std::vector<Nodes> list_nodes(const Allocation& cluster) {
  const auto wanted =
      words(cluster.access.slurm.value_or(protocol::SlurmSettings()).partition, ",");
  std::vector<Nodes> found;
  for (auto& row : ask_table(cluster, {"sinfo"}, "|%P|%a|%l|%G|%T|%D")) {
    const bool is_default = row[0].ends_with('*');
    if (is_default) row[0].pop_back();
    if (wanted.empty() ? is_default : has(wanted, row[0]))
      found.push_back(
          {row[0], row[1] == "up", row[2], row[3], row[4], parse_unsigned(row[5]).value_or(0)});
  }
  return found;
}

/// Of "MM:SS", "HH:MM:SS" or "D-HH:MM:SS"; infinite for anything else.
double minutes_in(const std::string& limit) {
  auto parts = words(limit, "-:");
  if (parts.size() < 2 || !std::ranges::all_of(parts, all_digits)) return kNever;
  parts.insert(parts.begin(), 4 - std::min<std::size_t>(parts.size(), 4), "0");
  return (((std::stod(parts[0]) * 24) + std::stod(parts[1])) * 60) + std::stod(parts[2]);
}

/// The cluster's own name for the GPUs that are wanted; empty if it has none, or any will do.
std::string type_for(const gpu::Wish& wish, const std::vector<Nodes>& nodes) {
  if (wish.fits({})) return {};
  for (const auto& each : nodes) {
    for (const auto& text : words(each.gres, ",")) {
      if (const auto gres = fleet::Gres::parse(text); gres.name == "gpu" && wish.fits(gres.gpu()))
        return gres.type;
    }
  }
  return {};
}

Allocation::Status query(const Allocation& allocation) {
  const auto rows = ask_table(
      allocation, {"squeue", "--me", "--states=all", "--name=" + allocation.name}, "|%i|%T|%r");
  if (rows.empty()) return {};
  return {printable(rows[0][0]), printable(rows[0][1]), printable(rows[0][2])};
}

/// With a grace time, a job that is being preempted gets its TERM while it still counts as running.
bool is_being_preempted(const Allocation& allocation, const std::string& id) {
  try {
    return std::ranges::any_of(words(ask(allocation, {"scontrol", "show", "job", id}), " \n"),
                               [](const std::string& word) {
                                 return word.starts_with("PreemptTime=") &&
                                        word != "PreemptTime=None";
                               });
  } catch (const Error&) {
    return false;
  }
}

}  // namespace

Allocation Allocation::make(protocol::Access access, std::string_view job_id,
                            std::string_view token) {
  std::string name = "heddle-";
  for (const char c : job_id.substr(0, 24)) name += is_alphanumeric(c) ? c : '-';
  Allocation allocation{std::move(access), cat(name, '-', token.substr(0, 12))};
  if (auto settings = get_variable("SLURM_CONF"); !settings.empty())
    allocation.variables["SLURM_CONF"] = std::move(settings);
  return allocation;
}

Allocation::Request Allocation::request(const gpu::Wish& gpus, double seconds,
                                        const std::string& holder) const {
  const auto settings = access.slurm.value_or(protocol::SlurmSettings());
  const auto nodes = list_nodes(*this);
  Request request{words("srun --unbuffered --nodes=1 --ntasks=1 --chdir=/")};
  auto& launcher = request.launcher;
  launcher.push_back("--comment=" + printable(holder));
  if (!settings.partition.empty()) launcher.push_back("--partition=" + settings.partition);

  // A job that asks for more than its partition allows would be pending for ever.
  double most = nodes.empty() ? kNever : 1;
  for (const auto& each : nodes) most = std::max(most, minutes_in(each.time_limit));
  const double minutes = std::min(std::ceil(seconds / 60), 365.0 * 24 * 60);
  if (minutes > most)
    request.remarks.push_back(cat("its time limit is ", format_duration(most * 60),
                                  ", the most that the partition allows"));
  launcher.push_back(cat("--time=", std::lround(std::min(minutes, most))));

  auto resources = words(settings.gres, ",");
  auto gres = fleet::Gres::parse(settings.gres);
  if (!resources.empty()) resources.erase(resources.begin());
  if (gpus.count > 0) {
    gres.count = std::max(gres.count, gpus.count);
    if (gres.type.empty()) gres.type = type_for(gpus, nodes);
    request.gres = resources.emplace_back(gres.text());
    if (!gpus.fits(gres.gpu()))
      request.remarks.push_back(
          cat("its labels ask for ", gpus.describe(), ", and it gets ", quote(request.gres)));
  }
  if (!resources.empty()) launcher.push_back("--gres=" + join(resources, ","));
  launcher.insert(launcher.end(), settings.args.begin(), settings.args.end());
  launcher.push_back("--job-name=" + name);
  return request;
}

Allocation::Status Allocation::status() const {
  try {
    return query(*this);
  } catch (const Error&) {
    return {};
  }
}

Allocation::End Allocation::end(const std::function<std::string()>& hang_up) const {
  auto found = status();
  if (found.state == "RUNNING")
    return is_being_preempted(*this, found.id) ? End::preempted : End::none;
  const auto complaints = hang_up();
  for (const Instant deadline = now() + kCompletingSeconds;
       found.state == "COMPLETING" && now() < deadline; found = status())
    ::poll(nullptr, 0, 250);
  const auto says = [&](std::string_view state, std::string_view phrase) {
    return found.state == state || contains(complaints, phrase);
  };
  if (says("PREEMPTED", "DUE TO PREEMPTION")) return End::preempted;
  if (says("NODE_FAIL", "DUE TO NODE FAILURE")) return End::node_failed;
  if (says("TIMEOUT", "DUE TO TIME LIMIT")) return End::time_limit;
  if (says("OUT_OF_MEMORY", "oom-kill")) return End::out_of_memory;
  return found.state == "CANCELLED" ? End::cancelled : End::none;
}

void Allocation::remove() const {
  const Instant deadline = now() + kCompletingSeconds;
  for (int pause_ms = 20;; pause_ms = std::min(pause_ms * 2, 1000)) {
    const auto found = query(*this);
    if (found.id.empty() || among(found.state,
                                  "BOOT_FAIL CANCELLED COMPLETED DEADLINE FAILED NODE_FAIL "
                                  "OUT_OF_MEMORY PREEMPTED TIMEOUT"))
      return;
    if (now() >= deadline) throw Error(cat("job ", found.id, " is still ", found.state));
    try {
      if (found.state != "COMPLETING") ask(*this, {"scancel", found.id});
    } catch (const Error&) {
      if (query(*this).state == found.state) throw;
    }
    ::poll(nullptr, 0, pause_ms);
  }
}

fleet::Findings check_cluster(const protocol::Access& access) {
  using Level = fleet::Finding::Level;
  const auto setting = cat("hosts.", access.name, ".slurm");
  std::vector<Nodes> nodes;
  try {
    nodes = list_nodes({access});
  } catch (const Error& error) {
    return {{"Slurm", error.what(), Level::fault,
             "see that sinfo and srun work, or add \"ssh\" with a login node"}};
  }
  if (nodes.empty())
    return {{"Slurm", "there is no such partition", Level::fault,
             cat("correct ", setting, ".partition")}};
  fleet::Findings findings;
  const auto wanted = fleet::Gres::parse(access.slurm.value_or(protocol::SlurmSettings()).gres);
  bool has_type = wanted.type.empty();
  for (const auto& each : nodes) {
    const bool takes_jobs =
        each.is_up && !contains(each.state, "down") && !contains(each.state, "drain");
    findings.push_back(
        {"partition " + each.partition,
         cat(count_of(each.count, "node"), ' ', each.state, each.is_up ? "" : ", closed", ", GRES ",
             each.gres, ", time limit ", each.time_limit),
         takes_jobs ? Level::ok : Level::warning, takes_jobs ? "" : "\"sinfo -R\" tells why"});
    for (const auto& text : words(each.gres, ","))
      has_type |= fleet::Gres::parse(text).type == wanted.type;
  }
  if (!has_type)
    findings.push_back({"GRES", cat("no node has the type ", quote(wanted.type)), Level::fault,
                        cat("correct ", setting, ".gres")});
  return findings;
}

}  // namespace heddle::remote
