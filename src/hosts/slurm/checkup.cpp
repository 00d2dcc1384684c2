#include "hosts/slurm/checkup.h"

#include <poll.h>

#include <algorithm>

#include "hosts/slurm/job.h"
#include "hosts/transport/host_query.h"
#include "support/base/digest.h"

namespace heddle::hosts {
namespace {

using Level = CheckResult::Level;

constexpr const char* kTrialTopic = "trial job";

Findings check_partitions(const SlurmCluster& cluster, const NodeGroups& nodes) {
  if (nodes.empty()) {
    return {{"Slurm", "there is no such partition", Level::fault,
             cat("correct ", cluster.settings_path(), ".partition")}};
  }
  Findings findings;
  const auto wanted = Gres::parse(cluster.settings().gres);
  bool has_type = wanted.type.empty();
  for (const auto& each : nodes) {
    const bool takes_jobs = each.takes_jobs();
    findings.push_back(
        {"partition " + each.partition,
         cat(count_of(each.count, "node"), ' ', each.state, each.is_up ? "" : ", closed", ", GRES ",
             each.gres, ", time limit ", each.time_limit),
         takes_jobs ? Level::ok : Level::warning, takes_jobs ? "" : "\"sinfo -R\" tells why"});
    for (const auto& offer : each.resources(wanted.name)) has_type |= offer.type == wanted.type;
  }
  if (!has_type)
    findings.push_back({"GRES", cat("no node has the type ", quote(wanted.type)), Level::fault,
                        cat("correct ", cluster.settings_path(), ".gres")});
  return findings;
}

/// A job that is submitted like a workflow's job, but that waits only for the host's `timeout`.
class TrialJob {
 public:
  TrialJob(const protocol::Access& access, protocol::HostProfile profile,
           const gpu::GpuRequirement& gpus)
      : access_(access),
        profile_(std::move(profile)),
        job_({access, gpus, kSeconds, "doctor", random_token(), "heddle doctor"},
             {[this](const std::string& text) { remarks_.push_back(text); },
              [this](const std::string& why) { waits_for_ = why; }, [](double) {}}) {}

  /// Returns the findings about the node, or about why no node was reached. Throws `Error`.
  Checkup run() {
    std::optional<Checkup> checkup;
    while (!checkup) checkup = attempt();
    job_.release();
    return std::move(*checkup);
  }

 private:
  /// Submits the job once. Returns nothing if another attempt is worth making.
  std::optional<Checkup> attempt() {
    // If doctor is killed, srun gives up by itself.
    const auto limit = cat("--immediate=", static_cast<std::size_t>(2 * access_.timeout) + 60);
    HostConnection connection(job_.launcher_with({limit}), access_.timeout, profile_.work_dir,
                              random_token());
    try {
      while (!connection.advance({}, std::min(job_.follow_queue(connection), now() + 0.25))) {
        if (!connection.has_answered() && has_waited_enough()) return untried();
      }
      return look_at_node(connection);
    } catch (const Error& error) {
      const auto pause = connection.has_answered() ? std::nullopt : job_.retry_pause(connection);
      if (!pause) {
        return Checkup{"",
                       {{kTrialTopic, job_.explain_failure(connection, error.what()), Level::fault,
                         "fix that, and run \"heddle doctor\" again"}}};
      }
      if (has_waited_enough()) return untried();
      ::poll(nullptr, 0, milliseconds_until(now() + *pause));
      return std::nullopt;
    }
  }

  [[nodiscard]] bool has_waited_enough() const {
    return !waits_for_.empty() && now() >= began_ + access_.timeout;
  }

  [[nodiscard]] Checkup untried() const {
    return {"",
            {{kTrialTopic, "no node was tried, since the job was still " + waits_for_,
              Level::warning, "run \"heddle doctor\" again when a node is free"}}};
  }

  Checkup look_at_node(HostConnection& connection) {
    job_.begin();
    auto checkup = request_checkup(connection, profile_, job_.gpus());
    auto& findings = checkup.findings;
    if (job_.gres().empty())
      std::erase_if(findings, [](const auto& finding) { return finding.topic == "GPUs"; });
    for (auto& finding : findings) {
      if (finding.topic == "sandbox" && finding.level != Level::ok)
        finding.remedy += ". " + ways_without_sandbox(printable(access_.name));
    }
    remarks_.insert(remarks_.begin(), cat("ran on ", connection.node(), " with ",
                                          job_.gres().empty() ? "no GPU" : job_.gres()));
    findings.insert(findings.begin(), {kTrialTopic, join(remarks_, "; ")});
    return checkup;
  }

  static constexpr double kSeconds = 5 * 60;

  protocol::Access access_;
  protocol::HostProfile profile_;
  Instant began_ = now();
  Strings remarks_;
  std::string waits_for_;
  SlurmJob job_;
};

}  // namespace

Checkup check_cluster(const protocol::Access& access, const protocol::HostProfile& profile) {
  const SlurmCluster cluster{access};
  Checkup checkup;
  try {
    const auto nodes = cluster.nodes();
    checkup.findings = check_partitions(cluster, nodes);
    if (checkup.count(Level::fault) > 0) return checkup;
    const auto name = Gres::parse(cluster.settings().gres).name;
    const bool has_gpus =
        std::ranges::any_of(nodes, [&](const auto& each) { return !each.resources(name).empty(); });
    auto node = TrialJob(access, profile, {has_gpus ? 1U : 0U}).run();
    std::ranges::move(node.findings, std::back_inserter(checkup.findings));
    checkup.gpus = std::move(node.gpus);
  } catch (const Error& error) {
    checkup.findings.push_back({"Slurm", error.what(), Level::fault,
                                "see that sinfo and srun work, or add \"ssh\" with a login node"});
  }
  return checkup;
}

}  // namespace heddle::hosts
