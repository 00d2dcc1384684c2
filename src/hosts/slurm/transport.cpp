#include "hosts/slurm/transport.h"

#include <algorithm>

#include "hosts/slurm/checkup.h"
#include "hosts/slurm/job.h"
#include "hosts/transport/host_query.h"
#include "protocol/codec.h"
#include "support/base/digest.h"

namespace heddle::hosts {
namespace {

/// Returns a launcher for a small allocation on the record's node, which fails unless the node is
/// free at once.
ShellLauncher cleanup_launcher(const RemoteJobRecord& record) {
  constexpr double kCleanupSeconds = 5 * 60;
  auto allocation = Allocation::make(record.access, "cleanup", random_token());
  allocation.variables = record.variables;
  const auto cluster = allocation.cluster();
  auto request = SlurmRequest::make(cluster, {}, kCleanupSeconds);
  request.cpus = 0;
  Strings argv = {"env"};
  for (const auto& [name, value] : record.variables) argv.push_back(cat(name, '=', value));
  std::ranges::move(request.srun_arguments(allocation, "heddle recover"), std::back_inserter(argv));
  argv.insert(argv.end(), {"--nodelist=" + record.node, "--immediate=10"});
  return cluster.launcher(std::move(argv));
}

class SlurmTransport final : public Transport {
 public:
  [[nodiscard]] bool reaches(const protocol::Access& access) const override {
    return access.slurm.has_value();
  }

  [[nodiscard]] std::optional<ClusterTraits> cluster_traits(
      const protocol::Access& access) const override {
    // Each job is an `srun` on this machine, and takes a place in the cluster's queue.
    constexpr std::size_t kDefaultSlots = 64;
    const SlurmCluster cluster{access};
    const auto gres = cluster.settings().gres;
    return ClusterTraits{
        "Slurm", kDefaultSlots, !gres.empty(), Gres::parse(gres).gpu(),
        cat(cluster.settings_path(), ".gres is ", quote(gres.empty() ? "gpu" : gres))};
  }

  [[nodiscard]] std::unique_ptr<TransportSession> open(const SessionRequest& request,
                                                       SessionListener listener) const override {
    return std::make_unique<SlurmJob>(request, std::move(listener));
  }

  [[nodiscard]] Checkup check(const protocol::Access& access,
                              const protocol::HostProfile& profile) const override {
    return check_cluster(access, profile);
  }

  [[nodiscard]] std::optional<std::string> release(const ledger::Record& record) const override {
    if (record.kind != Allocation::kKind) return std::nullopt;
    const auto allocation = protocol::decoded<Allocation>(record.details);
    const auto what =
        printable(cat("the Slurm job ", allocation.name, " on ", allocation.access.name));
    try {
      allocation.remove();
    } catch (const Error& error) {
      throw Error(cat("cannot remove ", what, ": ", error.what()));
    }
    return what + " is gone";
  }

  [[nodiscard]] std::optional<Cleanup> clean_up(const RemoteJobRecord& record,
                                                const std::vector<int>& interrupts) const override {
    try {
      HostConnection connection(cleanup_launcher(record), record.access.timeout,
                                record.profile.work_dir, random_token());
      return request_cleanup(connection, record.profile, interrupts);
    } catch (const Error&) {
      return Cleanup{{cat("the node ", record.node,
                          " cannot be had now, and will clean up before its next job")}};
    }
  }
};

}  // namespace

const Transport& slurm_transport() {
  static const SlurmTransport transport;
  return transport;
}

}  // namespace heddle::hosts
