#include "run/recovery/recover.h"

#include "hosts/local/local_host.h"
#include "hosts/transport/remote_job_record.h"
#include "output/terminal/terminal.h"
#include "protocol/channel.h"
#include "protocol/codec.h"
#include "run/recovery/orphaned_resources.h"
#include "run/setup/exit_code.h"
#include "support/ledger/ledger.h"

namespace heddle::run {
namespace {

void forget_record(const std::string& name) {
  const auto folder = hosts::ledger_folder();
  Strings names;
  for (const auto& record : ledger::list(folder)) names.push_back(record.name);
  if (!has(names, name))
    throw InvalidInput(cat("--forget: there is no record ", quote(name), names.empty() ? "" : "; ",
                           suggest(name, names, "there are")));
  auto entry = ledger::Entry::take_over(folder, name, 0);
  if (!entry)
    throw InvalidInput(cat("--forget: ", quote(name), " belongs to a run that is still going"));
  entry->settle();
  output::print(cat("heddle: forgot ", printable(name), '\n'));
}

}  // namespace

hosts::Cleanup recover_here(bool wait) {
  auto cleanup = hosts::clear_dead_jobs(state_directory(), wait);
  cleanup.add(hosts::clear_dead_jobs(hosts::worker_state(state_directory()), wait));
  return cleanup;
}

hosts::Cleanup recover_everything(bool wait, const std::vector<config::Provider>& providers) {
  constexpr int kStopTries = 3;
  auto cleanup = clear_orphans({kStopTries, wait, {}, providers});
  cleanup.add(recover_here(wait));
  return cleanup;
}

std::string describe(const hosts::Cleanup& cleanup) {
  std::string text;
  for (const auto* sentences : {&cleanup.done, &cleanup.left}) {
    for (const auto& sentence : *sentences) text += cat("heddle: ", sentence, '\n');
  }
  return text;
}

int run_recovery_process(int socket) {
  protocol::Channel coordinator(socket, socket);
  coordinator.send(protocol::FrameType::hello, protocol::build_id());
  coordinator.send(protocol::FrameType::note, protocol::pack(clear_orphans({1, false, {socket}})));
  coordinator.flush();
  return kExitSuccess;
}

int recover(const std::string& config_file, const Strings& forget, bool quiet) {
  for (const auto& name : forget) forget_record(name);
  // The records are enough, so a fault in the settings stops nothing.
  workflow::Diagnostics diagnostics;
  std::vector<config::Provider> providers;
  try {
    providers = config::load_machine_settings(config_file, diagnostics).providers;
  } catch (const Error& error) {
    output::print_error(cat("heddle: ", error.what(), '\n'));
  }
  const auto cleanup = recover_everything(true, providers);
  const auto text = describe(cleanup);
  output::print(text.empty() && !quiet ? "Nothing is left to clean up.\n" : text);
  return cleanup.left.empty() ? kExitSuccess : kExitFailure;
}

}  // namespace heddle::run
