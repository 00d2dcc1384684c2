#include "run/recovery/recover.h"

#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <map>
#include <set>

#include "hosts/kinds/kinds.h"
#include "hosts/local/local_host.h"
#include "hosts/rented/instance.h"
#include "hosts/transport/remote_job_record.h"
#include "output/terminal/terminal.h"
#include "protocol/codec.h"
#include "protocol/worker_messages.h"
#include "run/setup/exit_code.h"
#include "support/ledger/ledger.h"
#include "support/os/process_tree.h"

namespace heddle::run {
namespace {

using hosts::Instance;
using protocol::decoded;

/// A record of a remote job is dropped after this many seconds. Its host cleans up by itself before
/// its next job.
constexpr double kRecordLifetime = 7 * 86'400;

struct OrphanOptions {
  int stop_tries = 1;
  /// Whether to wait for processes that are still cleaning up after a dead run.
  bool wait = false;
  /// Once one of these descriptors is readable, hosts that have not been reached yet are skipped.
  /// If the list is empty, progress is printed.
  std::vector<int> interrupts;
  /// The providers in the current settings, which are tried if an instance's stored stop command
  /// fails.
  std::vector<config::Provider> providers;
};

/// Cleans up what dead runs have left beyond this machine, the most expensive things first:
/// instances, reservations in clusters, and jobs on other hosts.
class OrphanedResources {
 public:
  explicit OrphanedResources(OrphanOptions options) : options_(std::move(options)) {}

  hosts::Cleanup clear() && {
    Strings unfinished;
    auto entries = ledger::take_abandoned(hosts::ledger_folder(), options_.wait, unfinished);
    for (const auto& name : unfinished)
      cleanup_.left.push_back(
          cat(printable(name), " is still being cleaned up by its run; look again later"));
    stop_instances(entries);
    std::erase_if(entries, is_instance);
    // A job's reservation is released before its node is cleaned up, so that the node is free.
    std::ranges::stable_sort(entries, {}, [](const ledger::Entry& entry) {
      return entry.read().kind == hosts::RemoteJobRecord::kKind;
    });
    for (auto& entry : entries) recover_entry(entry);
    return std::move(cleanup_);
  }

 private:
  static bool is_instance(const ledger::Entry& entry) {
    return entry.read().kind == Instance::kKind;
  }

  /// Stops each instance in its own process, so that a stop command that hangs delays no other.
  void stop_instances(std::vector<ledger::Entry>& entries) {
    std::vector<MemoryFile> reports;
    std::set<pid_t> children;
    for (auto& entry : entries) {
      if (!is_instance(entry)) continue;
      const int report = reports.emplace_back().fd();
      const pid_t child = ::fork();
      if (child == 0) {
        cleanup_ = {};
        recover_entry(entry);
        ::_exit(write_all(report, protocol::pack(cleanup_)) ? 0 : 1);
      }
      if (child > 0) children.insert(child);
    }
    while (!children.empty()) children.erase(::waitpid(-1, nullptr, 0));
    for (const auto& report : reports) {
      if (const auto text = report.content(); !text.empty()) {
        cleanup_.add(protocol::unpack<hosts::Cleanup>(text));
      } else {
        cleanup_.left.emplace_back(
            "an instance may not have been stopped; run \"heddle recover\" again");
      }
    }
  }

  void recover_entry(ledger::Entry& entry) {
    const auto record = entry.read();
    try {
      undo(entry, record);
    } catch (const Error& error) {
      cleanup_.left.push_back(cat(
          error.what(), "; if you have cleaned that up yourself, run \"heddle recover --forget ",
          shell_quote(printable(record.name)), '"'));
    }
  }

  void undo(ledger::Entry& entry, const ledger::Record& record) {
    if (!record.damage.empty()) throw Error(cat("cannot read ", entry.path(), ": ", record.damage));
    if (record.kind == Instance::kKind) {
      stop(decoded<Instance>(record.details), entry, record.since);
      return;
    }
    end_lease_processes(hosts::kLauncherTokenVariable, record.name);
    if (record.kind != hosts::RemoteJobRecord::kKind) {
      release_reservation(record, entry.path());
    } else if (record.since > wall_time() - kRecordLifetime && !clean_up_host(record.details)) {
      return;
    }
    entry.settle();
  }

  void stop(Instance instance, ledger::Entry& entry, double since) {
    const auto what = cat(instance.describe(), " of ", printable(instance.holder));
    const auto report = [&](const std::string& text) {
      if (options_.interrupts.empty())
        output::print_error(cat("heddle: ", instance.name, ": ", text, '\n'));
    };
    report("stopping it");
    auto failure = instance.stop(entry, options_.stop_tries, report);
    const auto current =
        std::ranges::find(options_.providers, instance.provider.name, &config::Provider::name);
    if (!failure.empty() && current != options_.providers.end() &&
        protocol::pack(*current) != protocol::pack(instance.provider)) {
      instance.provider = *current;
      failure = instance.stop(entry, 1, report);
    }
    if (!failure.empty()) {
      throw Error(cat("THE INSTANCE ", what, " MAY STILL BE RUNNING, ",
                      format_duration(std::max(wall_time() - since, 0.0)),
                      " after its start: ", failure));
    }
    cleanup_.done.push_back("stopped the instance " + what);
  }

  void release_reservation(const ledger::Record& record, const std::string& path) {
    for (const auto* transport : hosts::all_transports()) {
      if (auto done = transport->release(record)) {
        cleanup_.done.push_back(std::move(*done));
        return;
      }
    }
    throw Error(cat("cannot read ", path, ": a newer heddle wrote it"));
  }

  /// Returns whether the host is clean. Each host is asked only once.
  bool clean_up_host(const expr::Value& details) {
    const auto [known, is_new] = cleaned_hosts_.try_emplace(expr::to_json(details), false);
    if (!is_new) return known->second;
    const auto host = decoded<hosts::RemoteJobRecord>(details);
    const auto on = printable(host.access.name) + ": ";
    try {
      const auto there = hosts::transport_for(host.access).clean_up(host, options_.interrupts);
      if (!there) return false;
      for (const auto& text : there->done) cleanup_.done.push_back(on + printable(text));
      for (const auto& text : there->left) cleanup_.left.push_back(on + printable(text));
      return known->second = there->left.empty();
    } catch (const Error& error) {
      throw Error(cat(on, "cannot see whether a job has left something there: ", error.what()));
    }
  }

  OrphanOptions options_;
  hosts::Cleanup cleanup_;
  std::map<std::string, bool> cleaned_hosts_;
};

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

bool has_orphans() {
  return !std::ranges::all_of(ledger::list(hosts::ledger_folder()), &ledger::Record::held);
}

hosts::Cleanup recover_here(bool wait) {
  auto cleanup = hosts::clear_dead_jobs(state_directory(), wait);
  cleanup.add(hosts::clear_dead_jobs(hosts::worker_state(state_directory()), wait));
  return cleanup;
}

hosts::Cleanup recover_everything(bool wait, const std::vector<config::Provider>& providers) {
  constexpr int kStopTries = 3;
  auto cleanup = OrphanedResources({kStopTries, wait, {}, providers}).clear();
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
  coordinator.send(protocol::Hello::own());
  coordinator.send_now(OrphanedResources({1, false, {socket}}).clear());
  return kExitSuccess;
}

int recover(const std::string& config_file, const Strings& forget, bool quiet) {
  for (const auto& name : forget) forget_record(name);
  // The records are enough for the clean-up, so an error in the settings does not stop it.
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
