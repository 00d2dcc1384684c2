// Leases between users who can neither signal each other's processes nor remove each other's files.

#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <list>
#include <random>

#include "rigs/gpu_project.h"
#include "support/base/clock.h"
#include "support/os/process_tree.h"

namespace heddle::test {
namespace {

constexpr std::array<int, 2> kUsers = {61001, 61002};

class TwoUsers : public testing::Test, public GpuProject {
 protected:
  void SetUp() override {
    if (capture({"", {"bash", "-c", as(0, "true")}, environment, "/"}).exit_code != 0)
      GTEST_SKIP() << "skipped: only root can act as other users";
    environment["HEDDLE"] = path("../heddle");
    environment["HEDDLE_LOCK_DIR"] = path("../public/locks");
    environment["XDG_CONFIG_HOME"] = path("../home/.config");
    environment["PUBLIC"] = path("../public");
    shell(cat("cp ", shell_quote(program_path()),
              " ../heddle && mkdir -m 1777 ../public && chmod 666 ../trace"));
  }

  /// Gives each user a home folder with a copy of the project.
  void open_to_users() const {
    shell("chmod -R a+rX ..");
    for (const int user : kUsers) {
      shell(cat("mkdir -m 700 ../home-", user, " && cp -r . ../home-", user,
                "/project && chown -R ", user, " ../home-", user));
    }
  }

  [[nodiscard]] std::string as(std::size_t user, const std::string& command) const {
    const auto home = shell_quote(path(cat("../home-", kUsers.at(user))));
    return cat("setpriv --clear-groups --reuid ", kUsers.at(user), " --regid ", kUsers.at(user),
               " env HOME=", home, " bash -c ",
               shell_quote(cat("umask 077; cd ~/project 2>&-; exec ", command)));
  }
};

TEST_F(TwoUsers, AnotherUsersLeftoversAreWaitedFor) {
  declare(1);
  open_to_users();
  Background dead(*this, as(0, "heddle lease -- sh -c 'echo $$ started; exec sleep 100'"));
  dead.await("started");
  const auto leftover = words(dead.log()).at(0);
  dead.signal(SIGKILL);
  dead.finish();

  Background other(*this, as(1, "heddle lease -- true"));
  Background root(*this, "heddle lease -- true");
  for (const auto* waiter : {&other, &root})
    waiter->await(cat("still used by process ", leftover, " (sleep) of a job that died"));
  EXPECT_TRUE(is_running(leftover));
  shell(as(0, "heddle lease -- true"));
  EXPECT_FALSE(is_running(leftover));
  EXPECT_EQ(other.finish() + root.finish(), 0);
}

TEST_F(TwoUsers, OneCanClearWhatTheOtherQuarantined) {
  declare(1);
  open_to_users();
  shell(as(0, "heddle gpus quarantine 0"));
  EXPECT_EQ(shell(as(1, "heddle lease -- true") + " || echo $?"), "3");
  shell(as(1, "heddle gpus clear 0"));
  EXPECT_EQ(shell(as(0, "heddle lease -- printenv HEDDLE_GPUS")), "GPU-a");
}

TEST_F(TwoUsers, ALockFolderThatIsClosedOrSomeonesLinkGivesNoLease) {
  declare(1);
  open_to_users();
  const auto attempt = as(1, "heddle lease -- echo granted") + " 2>&1 || true";
  shell("mkdir -m 755 ../public/locks");
  EXPECT_THAT(shell(attempt), HasSubstr("cannot lease a GPU: cannot write to"));
  shell("rmdir ../public/locks && " + as(0, R"(ln -s . "$PUBLIC/locks")"));
  EXPECT_THAT(shell(attempt), HasSubstr("is a link that is broken or another user's"));
}

/// The processes below `root`, which is a child of this process that has not been reaped.
std::vector<ProcessInfo> family_of(pid_t root) {
  const auto all = all_processes();
  std::vector<ProcessInfo> family;
  std::ranges::copy_if(all, std::back_inserter(family),
                       [&](const auto& each) { return each.pid == root; });
  for (std::size_t next = 0; next < family.size(); ++next) {
    const auto parent = family[next].pid;
    std::ranges::copy_if(all, std::back_inserter(family),
                         [&](const auto& each) { return each.parent == parent; });
  }
  return family;
}

class Storm : public TwoUsers {
 protected:
  static constexpr std::size_t kRuns = 8;

  // A job locks a file for each of its GPUs, and so do the processes that it leaves behind. So a
  // job that cannot lock one has been given a GPU that is still in use.
  void write_jobs() const {
    write("../bin/use-gpus", R"(#!/bin/bash
for gpu in ${HEDDLE_GPUS//,/ }; do
  exec {lock}< "$PUBLIC/$gpu"
  flock -n $lock || echo "twice $gpu" >> "$TRACE"
done
echo "ran $1 $HEDDLE_GPUS" >> "$TRACE"
setsid sleep 1 &
sleep 0.03
)");
    shell("cd ../public && touch GPU-a GPU-b GPU-c GPU-d");
    Strings legs;
    for (int leg = 0; leg < 25; ++leg)
      legs.push_back(cat("{leg: ", leg, ", gpus: ", 1 << (leg % 3), '}'));
    write_workflow(
        cat("on: push\njobs:\n  test:\n    strategy: {fail-fast: false, matrix: {include: [",
            join(legs), "]}}\n    runs-on: h100-${{ matrix.gpus }}gpu\n    steps:\n",
            "      - run: exec use-gpus ${{ matrix.gpus }}\n"));
    write("../span.yml", "jobs: {test: {gpu-steps: __run}}");
  }

  /// Kills workers and their steps in every run. Of the first two runs it in the end kills every
  /// process of heddle's at once, which leaves their steps for others to find.
  int kill_at_random(std::list<Background>& runs) {
    std::seed_seq seed{20261225};
    std::mt19937 random(seed);
    int kills = 0;
    const auto is_over = [](const Background& run) { return !is_running(cat(run.pid())); };
    for (const Instant end = now() + 100; !std::ranges::all_of(runs, is_over) && now() < end;
         ::poll(nullptr, 0, 30)) {
      if (std::cmp_less(trace().size(), kills * 4)) continue;  // whatever the machine's speed
      const auto number = random() % kRuns;
      const auto family = family_of(std::next(runs.begin(), static_cast<long>(number))->pid());
      if (family.size() < 3) continue;
      if (number < 2 && trace().size() > 100) {
        for (const auto& process : family) {
          if (read_attribute(cat("/proc/", process.pid, "/comm")) == "heddle")
            send_signal(process, SIGKILL);
        }
      } else if (contains(std::next(runs.begin(), static_cast<long>(number))->log(),
                          "heddle: run")) {
        send_signal(family[2 + (random() % (family.size() - 2))], SIGKILL);  // past the coordinator
      }
      ++kills;
    }
    return kills;
  }
};

TEST_F(Storm, TwoHundredJobsNeverShareAGpu) {
  declare(4, "slots: 6");
  write_jobs();
  open_to_users();
  shell(cat("cp ../span.yml ../home-", kUsers[0], "/project/.github/heddle.yml"));
  std::list<Background> runs;
  for (std::size_t run = 0; run < kRuns; ++run) runs.emplace_back(*this, as(run % 2, "heddle run"));
  const int kills = kill_at_random(runs);

  int succeeded = 0;
  for (auto& run : runs) {
    ASSERT_FALSE(is_running(cat(run.pid()))) << "it never ended:\n"
                                             << run.log() << heddle("gpus").out;
    if (run.finish() == 128 + SIGKILL) continue;
    const auto lines = split(run.log(), '\n');
    const auto count = [&](std::string_view start) {
      return std::ranges::count_if(
          lines, [&](const std::string& line) { return line.starts_with(start); });
    };
    EXPECT_EQ(count("  success ") + count("  failure "), 25) << run.log();
    succeeded += static_cast<int>(count("  success "));
  }
  EXPECT_GT(kills, 5);
  EXPECT_GE(succeeded, (6 * 25) - kills);
  for (const auto& line : trace()) {
    const auto parts = words(line, " ,");
    ASSERT_EQ(parts[0], "ran") << line;
    EXPECT_EQ(cat(parts.size() - 2), parts[1]) << line;
  }
  // A third of the jobs want all four GPUs. If they were starved, they would come last.
  const auto lines = trace();
  ASSERT_GT(lines.size(), 100U);
  EXPECT_GE(std::count_if(lines.begin(), lines.begin() + 60,
                          [](const std::string& line) { return line.starts_with("ran 4"); }),
            10);
  EXPECT_TRUE(eventually([&] { return join(gpus("state")) == "free, free, free, free"; }));
  for (const std::size_t user : {0U, 1U})
    EXPECT_EQ(shell(as(user, "heddle lease --gpus 4 -- printenv HEDDLE_GPUS")),
              "GPU-a,GPU-b,GPU-c,GPU-d");
  EXPECT_THAT(list_directory(path("../public/locks")), IsEmpty());
  RecordProperty("kills", kills);
}

}  // namespace
}  // namespace heddle::test
