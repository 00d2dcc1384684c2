// Waiters watch only the one before them, and still lose no turn.

#include <csignal>
#include <list>

#include "rigs/gpu_project.h"
#include "support/os/files.h"

namespace heddle::test {
namespace {

class Waiting : public testing::Test, public GpuProject {
 protected:
  /// Starts `command` with the next number in `$N`, and waits until it says `word`.
  Background& line_up(const std::string& command, const std::string& word) {
    auto& added = queue_.emplace_back(*this, cat("env N=", queue_.size(), ' ', command));
    added.await(word);
    return added;
  }
  Background& lease(const std::string& word = "waiting") {
    return line_up(R"(heddle lease -- sh -c 'echo $N | tee -a "$TRACE"; await $N')", word);
  }
  Background& run(const std::string& word) {
    return line_up(cat("heddle run --env N=", queue_.size()), word);
  }
  void write_waiting_job(std::string_view keys) const {
    write_workflow(cat("on: push\njobs:\n  test:\n    runs-on: ubuntu-latest\n    ", keys,
                       "\n    steps: [{run: 'echo $N | tee -a \"$TRACE\"; await $N'}]\n"));
  }

  std::list<Background> queue_;
};

// A user has 128 of them by default, for all programs together.
TEST_F(Waiting, OnlyTheFirstInLineTakesAnInotifyInstance) {
  declare(1);
  lease("0");
  Strings pids;
  for (int waiter = 0; waiter < 6; ++waiter) pids.push_back(cat(lease().pid()));
  EXPECT_EQ(shell(cat("ls -l /proc/{", join(pids, ","), "}/fd | grep -c inotify")), "1");
}

TEST_F(Waiting, TheOrderHoldsWhenHoldersAndWaitersAreKilled) {
  declare(1);
  const auto& holder = lease("0");
  const auto& first = lease();
  lease();
  const auto& third = lease();
  auto& last = lease();
  for (const auto* each : {&first, &third, &holder}) each->signal(SIGKILL);
  go("2");
  go("4");
  EXPECT_EQ(last.finish(), 0);
  EXPECT_THAT(trace(), ElementsAre("0", "2", "4"));
  EXPECT_THAT(list_directory(path("../locks")), IsEmpty());
}

TEST_F(Waiting, AStoppedWaiterIsPassedOverByThoseThatWatchIt) {
  declare(1);
  lease("0");
  const auto& stopped = lease();
  stopped.signal(SIGSTOP);
  shell("touch -d '-8 seconds' ../locks/ticket-*");
  lease();
  go("0");
  await("2");
  go("2");
  stopped.signal(SIGCONT);
  await("1");
}

TEST_F(Waiting, ASlotIsHandedOnInOrderAlsoByAJobThatIsKilled) {
  configure("hosts: {local: {slots: 1}}\n");
  write_waiting_job("");
  const auto& holder = run("] 0");
  for (int waiter = 0; waiter < 3; ++waiter) run("waiting for a slot");
  for (const char* name : {"1", "2", "3"}) go(name);
  shell(cat("children() { cat /proc/$1/task/*/children; }; kill -KILL $(children $(children ",
            holder.pid(), "))"));
  EXPECT_EQ(queue_.back().finish(), 0);
  EXPECT_THAT(trace(), ElementsAre("0", "1", "2", "3"));
}

TEST_F(Waiting, AGroupIsHandedOnInOrderAlsoByRunsThatAreKilled) {
  write_waiting_job("concurrency: {group: deploy, queue: max}");
  const auto& holder = run("] 0");
  run("pending");
  const auto& second = run("pending");
  auto& last = run("pending");
  for (const char* name : {"1", "3"}) go(name);
  for (const auto* each : {&second, &holder}) ::kill(-each->pid(), SIGKILL);
  EXPECT_EQ(last.finish(), 0);
  EXPECT_THAT(trace(), ElementsAre("0", "1", "3"));
}

}  // namespace
}  // namespace heddle::test
