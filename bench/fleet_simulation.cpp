// Plays 10,000 jobs on 500 made-up hosts through the real scheduler and dispatcher, and prints the
// seconds that they took. Exits with 1 if a job was lost or refused.

#include <algorithm>
#include <iostream>
#include <map>

#include "hosts/dispatch/dispatcher.h"
#include "support/base/clock.h"
#include "support/base/error.h"
#include "support/base/overloaded.h"
#include "workflow/plan/scheduler.h"

namespace heddle {
namespace {

constexpr std::size_t kHosts = 500;
constexpr std::size_t kMatrices = 40;
constexpr std::size_t kLegs = 250;
constexpr std::size_t kSlots = 4;

/// Ten matrices start at once, and each of the others waits for an earlier one.
workflow::WorkflowPtr make_workflow() {
  const auto labels = words("h100 h100-2gpu a100 a100-4gpu mi300 gpu pool sm90");
  Strings legs;
  for (std::size_t leg = 0; leg < kLegs; ++leg) legs.push_back(cat(leg));
  std::string text = "on: push\njobs:\n";
  for (std::size_t job = 0; job < kMatrices; ++job) {
    text += cat("  j", job, ":\n    runs-on: ", labels[job % labels.size()],
                job < 10 ? "" : cat("\n    needs: j", job - 10), "\n    strategy: {matrix: {leg: [",
                join(legs), "]}}\n    steps: [uses: actions/checkout@v4, run: make test]\n");
  }
  workflow::Diagnostics diagnostics;
  return workflow::parse_workflow(
      {std::make_shared<workflow::SourceFile>("fleet.yml", text), diagnostics});
}

hosts::HostReport report_of(std::size_t host) {
  const std::vector<gpu::Gpu> kinds = {{"", "nvidia", "H100", "sm_90"},
                                       {"", "nvidia", "A100", "sm_80"},
                                       {"", "amd", "MI300X", "gfx942"}};
  hosts::HostReport report{{}, kSlots};
  for (int number = 0; number < 4; ++number)
    report.inventory.gpus.emplace_back(kinds[host % kinds.size()]).id = cat("GPU-", number);
  return report;
}

class Simulation {
 public:
  Simulation()
      : hosts_(settings(), {}, {gpu::Inventory(), {}}, 1),
        scheduler_(
            {{make_workflow(), expr::Object(), {}, {}}},
            {{}, {}, {}, [this](const plan::Demand& demand) { return hosts_.place(demand); }}) {}

  void run() {
    take(scheduler_.start());
    for (dispatch(); !ends_.empty(); dispatch()) {
      const auto next = ends_.extract(ends_.begin());
      time_ = next.key();
      end(next.mapped());
    }
    if (!scheduler_.finished() || succeeded_ != kMatrices * kLegs) throw Error("jobs were lost");
  }

 private:
  struct Job {
    plan::Demand demand;
    std::size_t host = 0;
    protocol::GpuRequest wants;
    Strings holds;
  };
  struct Machine {
    Strings leased;
    std::vector<int> queue;
    std::size_t running = 0;
  };

  static config::MachineSettings settings() {
    config::MachineSettings settings;
    for (std::size_t host = 0; host < kHosts; ++host)
      settings.hosts.push_back({{cat("host-", host), "ssh"}, {}, {"pool"}});
    return settings;
  }

  void take(const plan::Commands& commands) {
    for (const auto& command : commands) {
      std::visit(Overloaded{[&](const plan::AddJob& job) {
                              jobs_[job.job].demand.labels = job.labels.value_or(Strings());
                            },
                            [&](const plan::StartJob& job) {
                              dispatcher_.add(job.job, jobs_[job.job].demand, false);
                            },
                            [&](const plan::ConcludeJob& job) {
                              if (job.result == protocol::Result::success) ++succeeded_;
                            },
                            [](const auto&) {}},
                 command);
    }
  }

  void dispatch() {
    using hosts::Dispatcher;
    for (auto orders = dispatcher_.decide(); !orders.empty(); orders = dispatcher_.decide()) {
      for (const auto& order : orders) {
        std::visit(
            Overloaded{[&](const Dispatcher::Start& start) { arrive(start); },
                       [&](const Dispatcher::WatchHost& look) {
                         dispatcher_.take_report(look.host, report_of(look.host));
                       },
                       [&](const Dispatcher::Recall& back) {
                         if (std::erase(machines_[jobs_[back.job].host].queue, back.job) > 0)
                           dispatcher_.put_back(back.job);
                       },
                       [](const Dispatcher::Refuse& refusal) { throw Error(refusal.reason); }},
            order);
      }
    }
  }

  void arrive(const hosts::Dispatcher::Start& start) {
    auto& job = jobs_[start.job];
    job.host = start.host;
    job.wants = start.placement.lease;
    dispatcher_.connected(start.job);
    if (admit(start.job)) return;
    machines_[start.host].queue.push_back(start.job);
    dispatcher_.park(start.job, true);
  }

  /// As the host's own queue would.
  bool admit(int number) {
    auto& job = jobs_[number];
    auto& machine = machines_[job.host];
    auto free = protocol::ids_of(job.wants.candidates);
    std::erase_if(free, [&](const std::string& id) { return has(machine.leased, id); });
    if (free.size() < job.wants.count || machine.running == kSlots) return false;
    free.resize(job.wants.count);
    machine.leased.insert(machine.leased.end(), free.begin(), free.end());
    ++machine.running;
    job.holds = std::move(free);
    dispatcher_.park(number, false);
    dispatcher_.leased(number, job.holds);
    ends_.emplace(time_ + 60 + (number * 7919 % 600), number);
    return true;
  }

  void end(int number) {
    const auto& job = jobs_[number];
    auto& machine = machines_[job.host];
    std::erase_if(machine.leased, [&](const std::string& id) { return has(job.holds, id); });
    --machine.running;
    dispatcher_.remove(number);
    std::erase_if(machine.queue, [&](int waiting) { return admit(waiting); });
    take(scheduler_.finish(number, protocol::Result::success, {}));
  }

  hosts::Hosts hosts_;
  hosts::Dispatcher dispatcher_{hosts_, 0};
  plan::Scheduler scheduler_;
  std::map<int, Job> jobs_;
  std::map<std::size_t, Machine> machines_;
  std::multimap<int, int> ends_;
  int time_ = 0;
  std::size_t succeeded_ = 0;
};

}  // namespace
}  // namespace heddle

int main() {
  try {
    heddle::Simulation simulation;
    const heddle::Instant start = heddle::now();
    simulation.run();
    std::cout << heddle::now() - start << '\n';
    return 0;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
