#include "plan/scheduler.h"

#include <algorithm>
#include <set>

#include "base/overloaded.h"
#include "unit/property.h"
#include "unit/workflows.h"

namespace heddle::test {
namespace {

using protocol::Result;

/// Jobs j0, j1, ... that need earlier ones, with random conditions, matrices, hosts and calls.
workflow::WorkflowPtr random_workflow(int depth) {
  const Strings conditions = {
      "''",    "''",           "''", "always()", "failure()", "cancelled()", "${{ !cancelled() }}",
      "false", "fromJSON('{')"};
  std::string text = "on: workflow_call\njobs:\n";
  for (int job = 0, jobs = pick(1, depth == 0 ? 7 : 3); job < jobs; ++job) {
    Strings needs;
    for (int earlier = 0; earlier < job; ++earlier) {
      if (pick(0, 2) == 0) needs.push_back(cat('j', earlier));
    }
    text +=
        cat("  j", job, ":\n    needs: [", join(needs), "]\n    if: ", pick_from(conditions), '\n');
    if (pick(0, 2) == 0) {
      text += cat("    strategy: {matrix: {leg: ",
                  pick_from(Strings{"[1]", "[1, 2]", "[1, 2, 3]", "\"${{ fromJSON('[]') }}\""}),
                  "}, max-parallel: ", pick(1, 3),
                  ", fail-fast: ", pick(0, 1) == 0 ? "true" : "false", "}\n");
    }
    if (depth < 2 && pick(0, 4) == 0) {
      text += "    uses: ./.github/workflows/called.yml\n";
    } else {
      text += cat("    runs-on: ",
                  pick_from(Strings{"here", "here", "here", "here", "nowhere",
                                    "${{ matrix.leg != 2 && 'here' || '' }}"}),
                  "\n    continue-on-error: ", pick(0, 4) == 0 ? "true" : "false", '\n');
    }
  }
  auto parsed = parse_valid(text);
  for (auto& job : parsed->jobs) {
    if (job.uses) job.called = random_workflow(depth + 1);
  }
  return parsed;
}

plan::SchedulerOptions options_with(std::size_t slots) {
  return {{}, {}, slots, {}, [](const plan::Demand& demand) {
            return plan::Placement{demand.labels[0] == "here" ? "local" : "", "", 0};
          }};
}

/// Follows a scheduler's commands, and asserts what must hold after each.
class Observer {
 public:
  explicit Observer(std::size_t slots) : slots_(slots) {}

  void take(const plan::Commands& commands) {
    for (const auto& command : commands) {
      std::visit(
          Overloaded{
              [&](const plan::AddJob& job) { add(job); },
              [&](const plan::StartJob& job) { start(job.job); },
              [&](const plan::CancelJob& job) {
                RC_ASSERT(running.contains(job.job));
                RC_ASSERT(told_to_stop.insert(job.job).second);
              },
              [&](const plan::ConcludeJob& job) {
                RC_ASSERT(added.contains(job.job) && !running.contains(job.job));
                RC_ASSERT(
                    results.emplace(job.job, job.tolerated ? Result::success : job.result).second);
              }},
          command);
    }
  }

  std::map<int, plan::AddJob> added;
  std::map<int, Result> results;
  std::set<int> running;
  std::set<int> told_to_stop;
  bool cancelled = false;
  bool aborted = false;

 private:
  static bool is_part_of(const plan::AddJob& job, const std::string& name) {
    return job.name == name || job.name.starts_with(name + " (") ||
           job.name.starts_with(name + " / ");
  }

  /// The names of its needs, which unlike ids tell the legs of a calling job apart.
  static Strings needs_of(const plan::AddJob& job) {
    const auto caller = job.name.rfind(" / ");
    Strings names;
    for (const auto need : job.written->needs) {
      names.push_back(cat(caller == std::string::npos ? "" : job.name.substr(0, caller + 3),
                          job.workflow->jobs[need].id));
    }
    return names;
  }

  void add(const plan::AddJob& job) {
    RC_ASSERT(added.emplace(job.job, job).second);
    for (const auto& name : relied_on_) RC_ASSERT(!is_part_of(job, name));
  }

  void start(int number) {
    const auto& job = added.at(number);
    const auto condition = (*job.written)["if"].text();
    RC_ASSERT(!aborted && started_.insert(number).second && !results.contains(number));
    RC_ASSERT(!job.placement.host.empty() && condition != "false");
    if (cancelled && !contains(job.id, "/"))
      RC_ASSERT(!condition.empty() && !contains(condition, "!cancelled"));
    for (const auto& name : needs_of(job)) check_need(name, condition.empty());
    running.insert(number);
    RC_ASSERT(running.size() <= slots_);

    const auto same_matrix = [&](int other) {
      return added.at(other).written == job.written && !contains(job.id, "/");
    };
    const auto& limit = (*job.written)["strategy"]["max-parallel"];
    if (limit)
      RC_ASSERT(static_cast<double>(std::ranges::count_if(running, same_matrix)) <=
                limit.scalar.to_number());
  }

  void check_need(const std::string& name, bool must_succeed) {
    relied_on_.insert(name);
    bool seen = false;
    for (const auto& [number, other] : added) {
      if (!is_part_of(other, name)) continue;
      seen = true;
      RC_ASSERT(results.contains(number));
      if (must_succeed)
        RC_ASSERT(results.at(number) == Result::success || results.at(number) == Result::skipped);
    }
    RC_ASSERT(seen);
  }

  std::size_t slots_;
  std::set<int> started_;
  std::set<std::string> relied_on_;
};

TEST(Scheduler, EndsAndStartsNoJobTwiceOrBeforeItsNeeds) {
  check_property(1000, [] {
    const auto slots = static_cast<std::size_t>(pick(1, 4));
    plan::Scheduler scheduler({{random_workflow(0), expr::Object(), {}, {}}}, options_with(slots));
    Observer observer(slots);
    observer.take(scheduler.start());
    while (!observer.running.empty()) {
      RC_ASSERT(!scheduler.finished());
      if (const int chance = pick(0, 29); chance >= 27) {
        observer.cancelled = true;
        observer.aborted |= chance == 29;
        observer.take(chance == 29 ? scheduler.abort() : scheduler.cancel());
        if (observer.aborted)
          RC_ASSERT(std::ranges::includes(observer.told_to_stop, observer.running));
        continue;
      }
      const int job = pick_from(std::vector(observer.running.begin(), observer.running.end()));
      observer.running.erase(job);
      observer.take(
          scheduler.finish(job,
                           pick_from(std::vector{Result::success, Result::success, Result::success,
                                                 Result::failure, Result::cancelled}),
                           {}));
    }
    RC_ASSERT(scheduler.finished());
    RC_ASSERT(observer.results.size() == observer.added.size());
  });
}

TEST(Scheduler, SkipsALongChainWithoutDeepRecursion) {
  constexpr int kJobs = 10'000;
  std::string text = "on: push\njobs:\n  j0: {runs-on: here, if: false}\n";
  for (int job = 1; job < kJobs; ++job)
    text += cat("  j", job, ": {runs-on: here, needs: j", job - 1, "}\n");
  plan::Scheduler scheduler({{parse_valid(text), expr::Object(), {}, {}}}, options_with(1));
  EXPECT_EQ(scheduler.start().size(), 2U * kJobs);
  EXPECT_TRUE(scheduler.finished());
}

TEST(Scheduler, AJobThatWaitsForGpusMakesRoomForOthersButNotForItsLike) {
  const auto workflow = parse_valid(R"(on: push
jobs:
  gpu: {runs-on: [here, gpu], strategy: {matrix: {leg: [1, 2]}}}
  cpu: {runs-on: here}
)");
  plan::Scheduler scheduler({{workflow, expr::Object{}, expr::Object{}, {}}}, options_with(1));
  const auto started = [](const plan::Commands& commands) {
    Strings jobs;
    for (const auto& command : commands) {
      if (const auto* start = std::get_if<plan::StartJob>(&command))
        jobs.push_back(cat(start->job));
    }
    return join(jobs);
  };
  EXPECT_EQ(started(scheduler.start()), "1");
  EXPECT_EQ(started(scheduler.park(1, true)), "3");
  EXPECT_EQ(started(scheduler.finish(3, Result::success, {})), "");
  EXPECT_EQ(started(scheduler.refuse(1, "quarantined")), "2");
}

}  // namespace
}  // namespace heddle::test
