#include "run/recovery/orphaned_resources.h"

#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <map>
#include <set>

#include "hosts/remote/allocation.h"
#include "hosts/remote/remote_job_record.h"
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
    std::vector<MemoryFile> reports;
    std::set<pid_t> children;
    for (auto& entry : entries) {
      if (entry.read().kind != Instance::kKind) continue;
      // One stop command that hangs must not keep another instance running.
      const int report = reports.emplace_back().fd();
      const pid_t child = ::fork();
      if (child == 0) {
        cleanup_ = {};
        see_to(entry);
        ::_exit(write_all(report, protocol::pack(cleanup_)) ? 0 : 1);
      }
      if (child > 0) children.insert(child);
    }
    while (!children.empty()) children.erase(::waitpid(-1, nullptr, 0));
    for (const auto& report : reports) {
      const auto text = report.content();
      cleanup_.add(
          text.empty()
              ? hosts::Cleanup{{},
                               {"an instance could not be seen to; run \"heddle recover\" again"}}
              : protocol::unpack<hosts::Cleanup>(text));
    }
    std::erase_if(entries, [](const auto& entry) { return entry.read().kind == Instance::kKind; });
    std::ranges::stable_sort(entries, {}, [](const auto& entry) { return entry.read().kind; });
    for (auto& entry : entries) see_to(entry);
    return std::move(cleanup_);
  }

 private:
  void see_to(ledger::Entry& entry) {
    const auto record = entry.read();
    try {
      settle(entry, record);
    } catch (const Error& error) {
      cleanup_.left.push_back(cat(error.what(),
                                  "; if that is seen to, run \"heddle recover --forget ",
                                  shell_quote(printable(record.name)), '"'));
    }
  }

  void settle(ledger::Entry& entry, const ledger::Record& record) {
    if (!record.damage.empty()) throw Error(cat("cannot read ", entry.path(), ": ", record.damage));
    if (record.kind == Instance::kKind) {
      stop(decoded<Instance>(record.details), entry, record.since);
      return;
    }
    end_lease_processes("HEDDLE_LINK", record.name);
    if (record.kind == hosts::Allocation::kKind) {
      remove(decoded<hosts::Allocation>(record.details));
    } else if (record.kind != hosts::RemoteJobRecord::kKind) {
      throw Error(cat("cannot read ", entry.path(), ": a newer heddle wrote it"));
    } else if (record.since > wall_time() - kRecordLifetime && !clean_up_host(record.details)) {
      return;
    }
    entry.settle();
  }

  void stop(Instance instance, ledger::Entry& entry, double since) {
    const auto what = cat(instance.describe(), " of ", printable(instance.holder));
    const auto say = [&](const std::string& text) {
      if (options_.interrupts.empty())
        output::print_error(cat("heddle: ", instance.name, ": ", text, '\n'));
    };
    say("stopping it");
    auto failure = instance.stop(entry, options_.stop_tries, say);
    const auto current =
        std::ranges::find(options_.providers, instance.provider.name, &config::Provider::name);
    if (!failure.empty() && current != options_.providers.end() &&
        protocol::pack(*current) != protocol::pack(instance.provider)) {
      instance.provider = *current;
      failure = instance.stop(entry, 1, say);
    }
    if (!failure.empty()) {
      throw Error(cat("THE INSTANCE ", what, " MAY STILL BE RUNNING, ",
                      format_duration(std::max(wall_time() - since, 0.0)),
                      " after its start: ", failure));
    }
    cleanup_.done.push_back("stopped the instance " + what);
  }

  void remove(const hosts::Allocation& allocation) {
    const auto what =
        printable(cat("the Slurm job ", allocation.name, " on ", allocation.access.name));
    try {
      allocation.remove();
    } catch (const Error& error) {
      throw Error(cat("cannot remove ", what, ": ", error.what()));
    }
    cleanup_.done.push_back(what + " is gone");
  }

  /// Whether the host is clean. Each is asked once.
  bool clean_up_host(const expr::Value& details) {
    const auto [known, is_new] = cleaned_hosts_.try_emplace(expr::to_json(details), false);
    if (!is_new) return known->second;
    const auto host = decoded<hosts::RemoteJobRecord>(details);
    const auto on = printable(host.access.name) + ": ";
    try {
      const auto note = host.ask(hosts::kCleanUp, options_.interrupts);
      const auto* there = note ? std::get_if<hosts::Cleanup>(&*note) : nullptr;
      if (there == nullptr) return false;
      for (const auto& text : there->done) cleanup_.done.push_back(on + printable(text));
      for (const auto& text : there->left) cleanup_.left.push_back(on + printable(text));
      return known->second = there->left.empty();
    } catch (const Error& error) {
      if (host.access.slurm) {
        cleanup_.done.push_back(cat(on, "the node ", host.node,
                                    " cannot be had now, and will clean up before its next job"));
        return known->second = true;
      }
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
