// The commit statuses that `heddle serve` posts, also when GitHub's API fails.

#include <csignal>

#include "rigs/serve_rig.h"

namespace heddle::test {
namespace {

using Serve = ServeRig;

TEST_F(Serve, ARerunThatPassesLeavesNoErrorUnderTheNameOfAMatrixOrACall) {
  write(".github/workflows/called.yml",
        "on: workflow_call\njobs: {inner: {runs-on: ubuntu-latest, steps: [run: 'true']}}");
  write_workflow(R"yaml(name: ci
on: push
jobs:
  build: {runs-on: ubuntu-latest, steps: [run: test $GITHUB_RUN_ATTEMPT = 2]}
  test: {needs: build, strategy: {matrix: {n: [1]}}, runs-on: ubuntu-latest, steps: [run: 'true']}
  call: {needs: build, uses: ./.github/workflows/called.yml}
)yaml");
  commit();
  serve();
  const auto commit = push();
  await_queue();
  EXPECT_THAT(statuses(commit),
              ElementsAre("pending ci / build (push)", "failure ci / build (push)"));
  EXPECT_EQ(call("/api/runs/example/project/1/rerun", R"({"failed_only": true})").status / 100, 2);
  await_queue();
  EXPECT_THAT(verdicts(commit),
              ElementsAre("success ci / build (push)", "success ci / call / inner (push)",
                          "success ci / test (1) (push)"));
}

TEST_F(Serve, HipDnnsSummaryIsIncompleteWithoutItsWindowsBuild) {
  SKIP_WITHOUT_SHARED_DATA();
  if (!only_loopback_exists()) GTEST_SKIP() << "skipped: this is no private network";
  write_workflow(read_file(shared_path("pipelines/hipdnn-superbuild.yml"), kMebibyte));
  write("../bin/sudo", "#!/bin/sh\nexit 1\n");
  // The Linux build passes, with all its steps left out.
  write(".github/heddle.yml",
        cat("jobs:\n  hipdnn-linux-superbuild:\n    skip-steps:\n      ",
            shell("sed -n 's/^      - name: /      - /p' .github/workflows/main.yml"), '\n'));
  commit();
  shell("git checkout -qb topic");
  write("projects/hipdnn/graph.cpp", "");
  commit();
  serve("post-skipped: true");
  deliver("pull_request", pull_request_fields({}));
  await_queue();
  EXPECT_THAT(verdicts(head()),
              ElementsAre("success hipDNN Superbuild CI / HipDNN Linux Superbuild",
                          "error hipDNN Superbuild CI / HipDNN Windows Superbuild",
                          "error hipDNN Superbuild CI / hipDNN Superbuild Summary"));
  EXPECT_THAT(description(head()),
              testing::MatchesRegex("Incomplete: it needs .*, which had no host"));
}

TEST_F(Serve, AnOutageAndARestartLoseNoFinalStatus) {
  write_on("push", "await end");
  commit();
  serve();
  github.answer_next_with({{502},
                           {429, {{"Retry-After", "0"}}},
                           {403, {{"X-RateLimit-Remaining", "0"}, {"X-RateLimit-Reset", "1"}}}});
  const auto commit = push();
  EXPECT_THAT(await_statuses(commit, 1), ElementsAre("pending ci / test (push)"));
  EXPECT_EQ(github.calls, 4);
  github.is_down = true;
  go("end");
  server->await("run 1: success");
  server->await("answers 503");
  stop_server(SIGKILL);
  write("../api-token", "expired");
  github.is_down = false;
  start_server();
  server->await("401: Bad credentials");
  write("../api-token", kApiToken);
  await_queue();
  EXPECT_THAT(verdicts(commit), ElementsAre("success ci / test (push)"));
}

TEST_F(Serve, AStatusThatKeepsFailingHoldsUpNoOtherCommit) {
  write_on("push", "true");
  commit();
  serve();
  const auto unknown = head();
  github.fail_for(unknown);
  deliver("push", push_fields());
  const auto other = push();
  await_queue(1);
  EXPECT_THAT(verdicts(other), ElementsAre("success ci / test (push)"));
  EXPECT_THAT(statuses(unknown), ElementsAre());
  github.fail_for("");
  await_queue();
  EXPECT_THAT(verdicts(unknown), ElementsAre("success ci / test (push)"));
}

}  // namespace
}  // namespace heddle::test
