// What `heddle serve` does without a webhook: schedules, polls, fetches and removing old runs.

#include <csignal>

#include "rigs/serve_rig.h"

namespace heddle::test {
namespace {

using Serve = ServeRig;

TEST_F(Serve, TfhesScheduleFiresAndTicksThatWereMissedRunOnce) {
  SKIP_WITHOUT_SHARED_DATA();
  if (!only_loopback_exists()) GTEST_SKIP() << "skipped: this is no private network";
  write_workflow(read_file(shared_path("pipelines/tfhe-gpu-validation.yml"), kMebibyte));
  write("../bin/sudo", "#!/bin/sh\nexit 1\n");
  commit();
  const auto on_main = head();
  shell("git checkout -qb topic; git commit -q --allow-empty -m t; git checkout -q main");
  environment["TZ"] = "Asia/Tokyo";
  set_clock("2027-01-31 23:59:59");
  serve();
  server->await("schedule (0 0 1 * *)");
  set_clock("2027-02-01 00:00:00");
  server->await("schedule: run 1: ");
  set_clock("2027-02-01 00:00:59");
  await_queue();
  EXPECT_EQ(stop_server(SIGKILL), 128 + SIGKILL);
  set_clock("2027-06-15");
  start_server();
  server->await("schedule: run 2: ");
  await_queue();
  EXPECT_EQ(stop_server(SIGTERM), 0);
  const auto listed = runs();
  ASSERT_EQ(listed.size(), 2U);
  EXPECT_EQ(listed[0]["event"].string() + listed[0]["commit"].string(), "schedule" + on_main);
}

TEST_F(Serve, PollingRunsEachNewCommitAndTagOnceAlsoAcrossARestart) {
  write_on("{push: {paths-ignore: [README]}}", "echo \"$GITHUB_REF $(cat file)\" >> \"$TRACE\"");
  write("file", "old");
  commit();
  serve("poll: 0.1s");
  server->await("serves ");
  write("file", "new");
  const auto commit = push();
  await("refs/heads/main new");
  await_queue();
  stop_server(SIGKILL);
  write("README", "");
  this->commit();
  shell("git tag -am 1 v1");
  start_server();
  await("refs/tags/v1 new");
  await_queue();
  EXPECT_EQ(trace().size(), 2U);
  EXPECT_THAT(verdicts(commit), ElementsAre("success ci / test (push)"));
  EXPECT_THAT(verdicts(head()), ElementsAre("success ci / test (push)"));
}

TEST_F(Serve, TheOnlyBranchOfARemoteWhoseHeadIsUnbornIsItsDefault) {
  write_on("push", "true");
  commit();
  shell("git checkout -q --orphan unborn; git branch -m main other; git branch trunk other");
  serve("poll: 0.1s");
  server->await("the remote has no default branch yet");
  shell("git branch -D other");
  server->await("serves .github/workflows/main.yml");
  EXPECT_THAT(call("/api/repositories").body, HasSubstr("\"trunk\""));
}

TEST_F(Serve, ARemoteThatCannotBeReachedIsWaitedFor) {
  write_on("push", "true");
  commit();
  const auto fields = push_fields();
  shell("mv .git ../away");
  serve();
  deliver("push", fields);
  server->await("it is tried again");
  shell("mv ../away .git");
  await_queue();
  EXPECT_THAT(verdicts(head()), ElementsAre("success ci / test (push)"));
}

TEST_F(Serve, OldRunsGoByTheirSize) {
  write_on("push", "seq 100000");
  commit();
  serve("", "max-size: 1500KiB");
  for (int run = 0; run < 4; ++run) {
    push();
    await_queue();
  }
  EXPECT_TRUE(eventually([&] { return runs().size() == 2; }));
  EXPECT_EQ(runs().at(0)["run"].to_number(), 4);
}

}  // namespace
}  // namespace heddle::test
