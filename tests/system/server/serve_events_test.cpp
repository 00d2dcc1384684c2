// Events that come late, twice or never, clocks that jump, and what GitHub's API asks of a client.

#include <csignal>

#include "rigs/serve_rig.h"

namespace heddle::test {
namespace {

class ServeEvents : public ServeRig {
 protected:
  /// Each run notes the file "name" of its commit, and waits for `go` with that name.
  void write_grouped(std::string_view events) const {
    write_on(cat(events, "\nconcurrency: {group: '${{ github.ref }}', cancel-in-progress: true}"),
             "cat name >> \"$TRACE\"; await $(cat name)");
  }
  std::string commit_named(std::string_view name) const {
    write("name", cat(name, '\n'));
    commit();
    return head();
  }
  void deliver_group(std::string_view action) const {
    deliver("merge_group",
            cat(R"("action": ")", action, R"(", "merge_group": {"head_sha": ")", head(),
                R"(", "head_ref": "refs/heads/gh-readonly-queue/main/pr-7"})"));
  }
  void await_schedule_at(const std::string& date, int run) {
    set_clock(date);
    server->await(cat("schedule: run ", run, ": success"));
  }

  /// Delivers the push `late` while the head's run is going, and lets both runs end.
  void run_head_and_then(const auto& late) {
    serve();
    deliver("push", push_fields());
    await("new");
    deliver("push", late);
    server->await("run 2 has begun");
    go("new");
    go("old");
    await_queue();
  }
};

TEST_F(ServeEvents, ALatePushAndARerunOfItWaitForTheNewerOneWhichStillCancelsThem) {
  write_grouped("push");
  const auto old = commit_named("old");
  const auto late = push_fields();
  const auto newer = commit_named("new");
  run_head_and_then(late);
  EXPECT_THAT(verdicts(newer), ElementsAre("success ci / test (push)"));
  EXPECT_THAT(verdicts(old), ElementsAre("success ci / test (push)"));

  commit_named("third");
  deliver("push", push_fields());
  await("third");
  EXPECT_EQ(call("/api/runs/example/project/2/rerun", "{}").status, 202);
  server->await("run 4 has begun");
  // A forced push back to an older commit is no late one.
  shell("git reset -q --hard " + newer);
  deliver("push", push_fields());
  await_queue();
  Strings conclusions;
  for (const auto& run : runs()) conclusions.push_back(run["conclusion"].string());
  EXPECT_THAT(conclusions, ElementsAre("success", "cancelled", "cancelled", "success", "success"));
}

TEST_F(ServeEvents, ALatePushThatAForcedOneHasReplacedCancelsNothing) {
  write_grouped("push");
  commit();
  commit_named("old");
  const auto late = push_fields();
  shell("git branch kept; git reset -q --hard HEAD~");
  const auto newer = commit_named("new");
  run_head_and_then(late);
  EXPECT_THAT(verdicts(newer), ElementsAre("success ci / test (push)"));
}

TEST_F(ServeEvents, ADestroyedMergeGroupCancelsItsRunAndStartsNothing) {
  write_grouped("merge_group");
  const auto first = commit_named("first");
  serve();
  deliver_group("checks_requested");
  await("first");
  deliver_group("destroyed");
  await_queue();
  EXPECT_THAT(verdicts(first), ElementsAre("error ci / test"));

  const auto second = commit_named("second");
  deliver_group("destroyed");
  deliver_group("checks_requested");
  await_queue();
  EXPECT_THAT(statuses(second), IsEmpty());
  EXPECT_EQ(runs().size(), 1U);
}

TEST_F(ServeEvents, SchedulesGoOnAfterTheClockHasJumpedAheadAndBack) {
  write_on("{schedule: [cron: '0 * * * *']}", "true");
  commit();
  set_clock("2027-03-01 10:01");
  serve();
  server->await("schedule (0 * * * *)");
  await_schedule_at("2027-03-01 11:01", 1);
  await_schedule_at("2028-03-01 11:01", 2);
  await_queue();
  stop_server(SIGKILL);
  // To before a tick that has run, which must not run again.
  set_clock("2027-03-01 10:59");
  start_server();
  const auto await_mark = [&](std::string_view seconds) {
    EXPECT_TRUE(eventually([&] {
      return contains(shell("cat ~/.local/state/heddle/serve/repositories/*/*/marks.json"),
                      seconds);
    }));
  };
  await_mark("1803898740");
  set_clock("2027-03-01 11:02");
  await_mark("1803898920");
  await_schedule_at("2027-03-01 12:00", 3);
  await_queue();
  EXPECT_EQ(runs().size(), 3U);
}

TEST_F(ServeEvents, AScheduleKeepsToItsTimeZone) {
  write_on("{schedule: [{cron: '30 9 * * *', timezone: Asia/Kolkata}]}", "true");
  commit();
  set_clock("2027-03-01 03:59");
  serve();
  server->await("schedule (30 9 * * *)");
  await_schedule_at("2027-03-01 04:00", 1);
}

TEST_F(ServeEvents, APushWhoseDeliveryWasLostRunsAllTheSame) {
  write_on("push", "true");
  set_clock("2027-03-01 10:00");
  commit();
  serve();
  push();
  await_queue();
  stop_server(SIGTERM);
  commit();
  start_server();
  server->await("serves ");
  set_clock("2027-03-01 10:11");
  EXPECT_THAT(await_statuses(head(), 2), testing::Contains("success ci / test (push)"));
  await_queue();
  EXPECT_EQ(runs().size(), 2U);
}

TEST_F(ServeEvents, APullRequestIsMergedAnewIfGitHubsMergeIsBehindTheBase) {
  write_on("pull_request", "echo $(ls) >> \"$TRACE\"");
  commit();
  shell(
      "git checkout -qb topic; touch theirs; git add -A; git commit -qm t; "
      "git checkout -q --detach main; git merge -q --no-ff -m GitHub topic; "
      "git update-ref refs/pull/7/merge HEAD; "
      "git checkout -q main; touch later; git add -A; git commit -qm l; git checkout -q topic");
  serve();
  deliver("pull_request", pull_request_fields({}));
  await_queue();
  EXPECT_THAT(trace(), ElementsAre("later theirs"));
}

TEST_F(ServeEvents, ARedirectIsFollowedOnlyWithinTheApisServer) {
  write_on("push", "await end");
  commit();
  serve();
  const GitHubStandIn elsewhere;
  const auto path = "/repos/example/project/statuses/" + head();
  github.answer_next_with({{307, {{"Location", elsewhere.url() + path}}},
                           {301, {{"Location", github.url() + "/repositories/1"}}},
                           {307, {{"Location", path}}}});
  deliver("push", push_fields());
  EXPECT_THAT(await_statuses(head(), 1), ElementsAre("pending ci / test (push)"));
  EXPECT_EQ(github.calls, 4);
  EXPECT_EQ(elsewhere.calls, 0);
  EXPECT_THAT(server->log(), HasSubstr("307, a redirect to 127.0.0.1"));
  EXPECT_THAT(server->log(), Not(HasSubstr("see that the token")));
  go("end");
  await_queue();
}

TEST_F(ServeEvents, StatusesThatAreOutdatedBeforeTheirTurnAreDropped) {
  write_workflow(R"yaml(name: ci
on: push
jobs:
  test:
    strategy: {fail-fast: false, matrix: {n: [1, 2, 3]}}
    runs-on: ubuntu-latest
    steps: [run: 'test ${{ matrix.n }} != 3']
)yaml");
  commit();
  serve("", "statuses-per-minute: 1000");
  github.is_down = true;
  const auto commit = push();
  server->await("run 1: failure");
  github.is_down = false;
  await_queue();
  auto posted = statuses(commit);
  // One may have been on its way.
  if (posted.at(0).starts_with("pending")) posted.erase(posted.begin());
  EXPECT_THAT(posted, testing::UnorderedElementsAre("failure ci / test (3) (push)",
                                                    "success ci / test (1) (push)",
                                                    "success ci / test (2) (push)"));
}

}  // namespace
}  // namespace heddle::test
