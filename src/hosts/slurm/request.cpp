#include "hosts/slurm/request.h"

#include <algorithm>
#include <cmath>

#include "support/base/clock.h"
#include "support/base/units.h"

namespace heddle::hosts {
namespace {

/// Returns the minutes in "MM:SS", "HH:MM:SS" or "D-HH:MM:SS", and infinity for any other text.
double minutes_in(const std::string& limit) {
  auto parts = words(limit, "-:");
  if (parts.size() < 2 || !std::ranges::all_of(parts, all_digits)) return kNever;
  parts.insert(parts.begin(), 4 - std::min<std::size_t>(parts.size(), 4), "0");
  return (((std::stod(parts[0]) * 24) + std::stod(parts[1])) * 60) + std::stod(parts[2]);
}

bool settings_choose_cpus(const SlurmCluster& cluster) {
  return cluster.option("--cpus-per-task", "-c") || cluster.option("--cpus-per-gpu") ||
         cluster.option("--mincpus") || cluster.option("--exclusive");
}

std::string time_limit_is(std::size_t minutes, std::string_view whose) {
  return cat("its time limit is ", format_duration(static_cast<double>(minutes) * 60),
             ", the most that ", whose);
}

}  // namespace

SlurmRequest SlurmRequest::make(const SlurmCluster& cluster, const gpu::GpuRequirement& gpus,
                                double seconds) {
  const auto nodes = cluster.nodes();
  SlurmRequest request;

  // A job that asks for more than its partition allows would be pending for ever.
  double most = nodes.empty() ? kNever : 1;
  for (const auto& each : nodes) most = std::max(most, minutes_in(each.time_limit));
  const double minutes = std::min(std::ceil(seconds / 60), 365.0 * 24 * 60);
  request.minutes = static_cast<std::size_t>(std::min(minutes, most));
  if (minutes > most) request.time_remark = time_limit_is(request.minutes, "the partition allows");

  auto gres = Gres::parse(cluster.settings().gres);
  gres.count = gpus.count == 0 ? 0 : std::max(gres.count, gpus.count);
  if (gres.count > 0) {
    const bool is_chosen_here = gres.type.empty();
    if (is_chosen_here) gres.type = choose_type(gres, gpus, nodes);
    request.gres = gres.text();
    const auto may_be_given = [&](const NodeGroup& group) {
      return std::ranges::any_of(group.resources(gres.name),
                                 [&](const auto& offer) { return gpus.fits(offer.gpu()); });
    };
    const bool fits =
        gpus.fits(gres.gpu()) || (gres.type.empty() && std::ranges::any_of(nodes, may_be_given));
    if (!fits || (is_chosen_here && gres.is_mig())) {
      request.gpu_remark = cat("its labels ask for ", gpus.describe(), ", and it gets ",
                               quote(request.gres), gres.is_mig() ? ", a MIG device" : "");
    }
  }

  if (!nodes.empty() && !settings_choose_cpus(cluster) &&
      !cluster.chooses_cpus(nodes[0].partition, gres.count > 0))
    request.cpus = default_cpus(gres, nodes);
  if (request.cpus == 1) request.cpus = 0;
  return request;
}

// Which limit applies depends on the QOS of the job and of its partition, on their flags, and on
// the account's parents. Only Slurm knows, so the limits are tried from the longest down.
bool SlurmRequest::ask_for_less_time(const SlurmCluster& cluster, std::string_view reason) {
  const auto limit =
      cluster.option("--time", "-t") ? std::nullopt : cluster.time_limit_under(minutes);
  if (!limit) return false;
  minutes = *limit;
  time_remark = time_limit_is(
      minutes, contains(reason, "Assoc") ? "your Slurm account allows" : "its QOS allows");
  return true;
}

bool SlurmRequest::ask_for_fewer_cpus(const SlurmCluster& cluster) {
  if (cpus == 0) return false;
  cpus = cpus < 4 ? 0 : cpus / 2;
  cpu_remark =
      cat("it gets ", cpus == 0 ? "the site's default number of CPUs" : count_of(cpus, "CPU"),
          ", since Slurm refuses more; to choose, add --cpus-per-task to ", cluster.settings_path(),
          ".args");
  return true;
}

Strings SlurmRequest::srun_arguments(const Allocation& allocation,
                                     const std::string& holder) const {
  const auto settings = allocation.cluster().settings();
  auto argv = words("srun --unbuffered --nodes=1 --ntasks=1 --chdir=/");
  argv.push_back("--comment=" + printable(holder));
  if (!settings.partition.empty()) argv.push_back("--partition=" + settings.partition);
  argv.push_back(cat("--time=", minutes));
  if (cpus > 0) argv.push_back(cat("--cpus-per-task=", cpus));
  auto resources = words(settings.gres, ",");
  if (!resources.empty()) resources.erase(resources.begin());
  if (!gres.empty()) resources.push_back(gres);
  if (!resources.empty()) argv.push_back("--gres=" + join(resources, ","));
  argv.insert(argv.end(), settings.args.begin(), settings.args.end());
  argv.push_back("--job-name=" + allocation.name);
  return argv;
}

}  // namespace heddle::hosts
