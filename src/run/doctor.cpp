#include <unistd.h>

#include <deque>
#include <future>

#include "base/clock.h"
#include "config/setting_values.h"
#include "ledger/ledger.h"
#include "remote/allocation.h"
#include "remote/visit.h"
#include "report/folding.h"
#include "report/health_report.h"
#include "run/exit_code.h"
#include "run/gpu_commands.h"
#include "run/machine.h"

namespace heddle::run {
namespace {

using Level = fleet::Finding::Level;

fleet::Checkup check_host(const config::HostSettings& host, const std::string& isolation) {
  const auto& name = host.access.name;
  if (host.access.slurm) return {name, remote::check_cluster(host.access)};
  remote::Visit visit{host.access, host.profile};
  if (!isolation.empty()) visit.profile.isolation = isolation;
  try {
    auto note = visit.ask(remote::kCheckUp);
    auto* checkup = note ? std::get_if<fleet::Checkup>(&*note) : nullptr;
    if (checkup == nullptr) throw Error("it sent a message out of turn");
    checkup->host = name;
    for (auto& finding : checkup->findings)
      finding.remedy = replace_all(finding.remedy, "hosts.local.", cat("hosts.", name, '.'));
    return std::move(*checkup);
  } catch (const Error& error) {
    return {name,
            {{"SSH", error.what(), Level::fault,
              cat("see that \"ssh ", host.access.ssh, " true\" works without a question")}}};
  }
}

void check_providers(const config::MachineSettings& settings, fleet::Findings& findings) {
  for (const auto& provider : settings.providers) {
    auto fault = config::fault_of_command(provider.start, "the start command");
    if (fault.empty()) fault = config::fault_of_command(provider.stop, "the stop command");
    const auto topic = "provider " + provider.name;
    if (fault.empty()) {
      findings.push_back({topic, cat("up to ", count_of(provider.max_instances, "instance"),
                                     ", each for up to ", format_duration(provider.ttl))});
    } else {
      findings.push_back(
          {topic, fault, Level::fault, cat("correct providers.", provider.name, " in config.yml")});
    }
  }
  for (const auto& record : ledger::list(remote::ledger_folder())) {
    if (!record.held)
      findings.push_back({"left over", cat(record.kind, ' ', record.name), Level::fault,
                          "run \"heddle recover\""});
  }
}

}  // namespace

int doctor(const std::string& config_file, bool json) {
  constexpr std::size_t kAtOnce = 16;
  const auto settings = load_settings(config_file);
  const auto site = fleet::Site::for_own_runs(settings.local.profile);
  const auto asked = isolation_of(settings, {}, "", {});
  report::Checkups checkups = {fleet::Checkup::of_this_machine(
      gpu::Inventory::take(site.profile.gpus), site.slot_rule(0), site.isolation(asked))};
  check_providers(settings, checkups[0].findings);
  std::deque<std::future<fleet::Checkup>> visits;
  for (const auto& host : settings.hosts) {
    visits.push_back(std::async(std::launch::async, check_host, host, asked.kind));
    for (; visits.size() >= kAtOnce; visits.pop_front()) checkups.push_back(visits.front().get());
  }
  for (auto& visit : visits) checkups.push_back(visit.get());
  if (json) {
    report::print(report::checkup_json(checkups));
  } else {
    report::print_folded(
        report::checkup_text(checkups, report::Palette::for_descriptor(STDOUT_FILENO)));
  }
  return report::is_healthy(checkups) ? kExitSuccess : kExitFailure;
}

}  // namespace heddle::run
