#include "run/recovery/orphaned_resources.h"

#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <map>
#include <set>

#include "hosts/kinds/kinds.h"
#include "hosts/rented/instance.h"
#include "output/terminal/terminal.h"
#include "protocol/codec.h"
#include "support/os/process_tree.h"

namespace heddle::run {
namespace {

using hosts::Instance;
using protocol::decoded;

/// A host that has not been seen for this long cleans up by itself, with its next job.
constexpr double kRecordLifetime = 7 * 86'400;

class OrphanedResources {
 public:
  explicit OrphanedResources(const OrphanOptions& options) : options_(options) {}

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

  /// Each instance gets a process, so that a stop command that hangs keeps no other one running.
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
            "an instance could not be seen to; run \"heddle recover\" again");
      }
    }
  }

  void recover_entry(ledger::Entry& entry) {
    const auto record = entry.read();
    try {
      undo(entry, record);
    } catch (const Error& error) {
      cleanup_.left.push_back(cat(error.what(),
                                  "; if that is seen to, run \"heddle recover --forget ",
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

  const OrphanOptions& options_;
  hosts::Cleanup cleanup_;
  std::map<std::string, bool> cleaned_hosts_;
};

}  // namespace

bool has_orphans() {
  return !std::ranges::all_of(ledger::list(hosts::ledger_folder()), &ledger::Record::held);
}

hosts::Cleanup clear_orphans(const OrphanOptions& options) {
  return OrphanedResources(options).clear();
}

}  // namespace heddle::run
