#include <unistd.h>

#include <deque>
#include <future>

#include "cli/commands/gpu_commands.h"
#include "config/setting_values.h"
#include "hosts/remote/slurm_checkup.h"
#include "hosts/remote/visit.h"
#include "hosts/rented/provider_call.h"
#include "output/terminal/folding.h"
#include "output/terminal/health_report.h"
#include "run/setup/exit_code.h"
#include "run/setup/machine.h"
#include "support/base/clock.h"
#include "support/ledger/ledger.h"

namespace heddle::run {
namespace {

using Level = fleet::Finding::Level;

fleet::Checkup check_host(const config::HostSettings& host, const std::string& isolation) {
  const auto& name = host.access.name;
  remote::Visit visit{host.access, host.profile};
  if (!isolation.empty()) visit.profile.isolation = isolation;
  fleet::Checkup checkup;
  try {
    checkup = host.access.slurm ? remote::check_cluster(visit.access, visit.profile)
                                : remote::checkup_in(visit.ask(remote::kCheckUp));
  } catch (const Error& error) {
    checkup.findings = {
        {"SSH", error.what(), Level::fault,
         cat("see that \"ssh ", host.access.ssh, " true\" works without a question")}};
  }
  checkup.host = name;
  for (auto& finding : checkup.findings)
    finding.remedy = replace_all(finding.remedy, "hosts.local.", cat("hosts.", name, '.'));
  return checkup;
}

/// Never ok: only renting a machine would show that it works, and that costs money.
fleet::Finding check_provider(const config::Provider& provider) {
  constexpr double kSecretsSeconds = 30;
  const auto topic = "provider " + provider.name;
  auto fault = config::fault_of_command(provider.start, "the start command");
  if (fault.empty()) fault = config::fault_of_command(provider.stop, "the stop command");
  try {
    if (fault.empty()) const instances::ProviderCall secrets(provider, now() + kSecretsSeconds, {});
  } catch (const Error& error) {
    fault = error.what();
  }
  if (!fault.empty())
    return {topic, fault, Level::fault, cat("correct providers.", provider.name, " in config.yml")};
  return {topic,
          cat("not tried, since that would rent a machine; up to ",
              count_of(provider.max_instances, "instance"), ", each for up to ",
              format_duration(provider.ttl)),
          Level::warning, "run a short job there, and see that its instance is stopped"};
}

void check_providers(const config::MachineSettings& settings, fleet::Findings& findings) {
  for (const auto& provider : settings.providers) findings.push_back(check_provider(provider));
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
