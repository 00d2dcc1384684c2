#include "run/recovery/recover.h"

#include "hosts/remote/visit.h"
#include "output/terminal/terminal.h"
#include "protocol/channel.h"
#include "protocol/codec.h"
#include "run/recovery/strays.h"
#include "run/setup/exit_code.h"
#include "support/ledger/ledger.h"

namespace heddle::run {
namespace {

void forget_record(const std::string& name) {
  const auto folder = remote::ledger_folder();
  Strings names;
  for (const auto& record : ledger::list(folder)) names.push_back(record.name);
  if (!has(names, name))
    throw InvalidInput(cat("--forget: there is no record ", quote(name), names.empty() ? "" : "; ",
                           suggest(name, names, "there are")));
  auto entry = ledger::Entry::take_over(folder, name, 0);
  if (!entry)
    throw InvalidInput(cat("--forget: ", quote(name), " belongs to a run that is still going"));
  entry->settle();
  report::print(cat("heddle: forgot ", printable(name), '\n'));
}

}  // namespace

fleet::Cleanup recover_here(bool wait) {
  auto cleanup = fleet::clear_dead_jobs(state_directory(), wait);
  cleanup.add(fleet::clear_dead_jobs(fleet::guest_state(state_directory()), wait));
  return cleanup;
}

fleet::Cleanup recover_everything(bool wait, const std::vector<config::Provider>& providers) {
  constexpr int kStopTries = 3;
  auto cleanup = clear_strays({kStopTries, wait, {}, providers});
  cleanup.add(recover_here(wait));
  return cleanup;
}

std::string describe(const fleet::Cleanup& cleanup) {
  std::string text;
  for (const auto* sentences : {&cleanup.done, &cleanup.left}) {
    for (const auto& sentence : *sentences) text += cat("heddle: ", sentence, '\n');
  }
  return text;
}

int serve_as_sweeper(int socket) {
  protocol::Channel coordinator(socket, socket);
  coordinator.send(protocol::FrameType::hello, protocol::build_id());
  coordinator.send(protocol::FrameType::note, protocol::pack(clear_strays({1, false, {socket}})));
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
    report::print_error(cat("heddle: ", error.what(), '\n'));
  }
  const auto cleanup = recover_everything(true, providers);
  const auto text = describe(cleanup);
  report::print(text.empty() && !quiet ? "Nothing is left to clean up.\n" : text);
  return cleanup.left.empty() ? kExitSuccess : kExitFailure;
}

}  // namespace heddle::run
