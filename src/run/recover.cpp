#include "run/recover.h"

#include <algorithm>
#include <map>

#include "base/files.h"
#include "base/process_tree.h"
#include "instances/instance.h"
#include "protocol/channel.h"
#include "protocol/codec.h"
#include "remote/allocation.h"
#include "remote/visit.h"
#include "report/terminal.h"
#include "run/exit_code.h"

namespace heddle::run {
namespace {

using instances::Instance;
using protocol::decoded;

/// A host that has not been seen for this long cleans up by itself, with its next job.
constexpr double kVisitLifetime = 7 * 86'400;

/// Settles the records of what dead runs have left beyond this machine, the costliest first.
class Strays {
 public:
  Strays(int stop_tries, std::vector<int> interrupts)
      : stop_tries_(stop_tries), interrupts_(std::move(interrupts)) {}

  fleet::Cleanup clear(bool wait) && {
    Strings unfinished;
    auto entries = ledger::take_abandoned(remote::ledger_folder(), wait, unfinished);
    for (const auto& name : unfinished)
      cleanup_.left.push_back(
          cat(printable(name), " is still being cleaned up by its run; look again later"));
    std::ranges::stable_sort(entries, {}, [](const ledger::Entry& entry) {
      const auto kind = entry.read().kind;
      return std::pair(kind != Instance::kKind, kind);
    });
    for (auto& entry : entries) {
      const auto record = entry.read();
      try {
        settle(entry, record);
      } catch (const Error& error) {
        cleanup_.left.push_back(cat(error.what(),
                                    "; if that is seen to, run \"heddle recover --forget ",
                                    shell_quote(printable(record.name)), '"'));
      }
    }
    return std::move(cleanup_);
  }

 private:
  void settle(ledger::Entry& entry, const ledger::Record& record) {
    if (!record.damage.empty()) throw Error(cat("cannot read ", entry.path(), ": ", record.damage));
    if (record.kind == Instance::kKind) {
      stop(decoded<Instance>(record.details), entry, record.since);
      return;
    }
    end_bearers("HEDDLE_LINK", record.name);
    if (record.kind == remote::Allocation::kKind) {
      remove(decoded<remote::Allocation>(record.details));
    } else if (record.kind != remote::Visit::kKind) {
      throw Error(cat("cannot read ", entry.path(), ": a newer heddle wrote it"));
    } else if (record.since > wall_time() - kVisitLifetime && !visit(record.details)) {
      return;
    }
    entry.settle();
  }

  void stop(const Instance& instance, ledger::Entry& entry, double since) {
    const auto what = cat(instance.describe(), " of ", printable(instance.holder));
    if (const auto failure = instance.stop(entry, stop_tries_, nullptr); !failure.empty()) {
      throw Error(cat("THE INSTANCE ", what, " MAY STILL BE RUNNING, ",
                      format_duration(std::max(wall_time() - since, 0.0)),
                      " after its start: ", failure));
    }
    cleanup_.done.push_back("stopped the instance " + what);
  }

  void remove(const remote::Allocation& allocation) {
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
  bool visit(const expr::Value& details) {
    const auto [known, is_new] = visited_.try_emplace(expr::to_json(details), false);
    if (!is_new) return known->second;
    const auto host = decoded<remote::Visit>(details);
    const auto on = printable(host.access.name) + ": ";
    try {
      const auto note = host.ask(remote::kCleanUp, interrupts_);
      const auto* there = note ? std::get_if<fleet::Cleanup>(&*note) : nullptr;
      if (there == nullptr) return false;
      for (const auto& text : there->done) cleanup_.done.push_back(on + printable(text));
      for (const auto& text : there->left) cleanup_.left.push_back(on + printable(text));
      return known->second = there->left.empty();
    } catch (const Error& error) {
      throw Error(cat(on, "cannot see whether a job has left something there: ", error.what()));
    }
  }

  int stop_tries_;
  std::vector<int> interrupts_;
  fleet::Cleanup cleanup_;
  std::map<std::string, bool> visited_;
};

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

bool has_strays() {
  return !std::ranges::all_of(ledger::list(remote::ledger_folder()), &ledger::Record::held);
}

fleet::Cleanup recover_everything(bool wait) {
  constexpr int kStopTries = 3;
  auto cleanup = Strays(kStopTries, {}).clear(wait);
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
  coordinator.send(protocol::FrameType::note, protocol::pack(Strays(1, {socket}).clear(false)));
  coordinator.flush();
  return kExitSuccess;
}

int recover(const Strings& forget) {
  for (const auto& name : forget) forget_record(name);
  const auto cleanup = recover_everything(true);
  const auto text = describe(cleanup);
  report::print(text.empty() ? "Nothing is left to clean up.\n" : text);
  return cleanup.left.empty() ? kExitSuccess : kExitFailure;
}

}  // namespace heddle::run
