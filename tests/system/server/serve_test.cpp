// `heddle serve`, with a real git remote and a stand-in for GitHub's API.

#include <csignal>
#include <random>
#include <set>

#include "rigs/serve_rig.h"
#include "support/base/digest.h"

namespace heddle::test {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::UnorderedElementsAre;

using Serve = ServeRig;

TEST_F(Serve, APushRunsOnItsCommitAndEachJobGetsItsStatusesWithALink) {
  write_workflow(R"yaml(name: ci
on: push
jobs:
  build:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - run: echo "$(cat file) $GITHUB_SHA $GITHUB_REF $GITHUB_ACTOR ${{ vars.V }} ${{ secrets.S }}" >> "$TRACE"; await built
  test: {needs: build, runs-on: ubuntu-latest, steps: [{name: "🚀 ${{ github.event.head_commit.message }}", run: 'false'}]}
  deploy: {needs: test, runs-on: ubuntu-latest, steps: [run: 'true']}
  optional: {if: false, runs-on: ubuntu-latest, steps: [run: 'true']}
)yaml");
  write("file", "pushed");
  write(".secrets", "S=of-the-repository\n");
  shell("git add -A; git commit -qm \"$(seq -s ' ' 100)\"");
  serve("vars: {V: var}, secrets: {S: {command: echo secret}}",
        "public-url: 'https://ci.example.com/'");
  server->await("serves .github/workflows/main.yml on push: build, test, deploy, optional");
  const auto commit = head();
  const auto fields = push_fields();
  write("file", "later");
  this->commit();
  deliver("push", fields);
  EXPECT_THAT(await_statuses(commit, 1), ElementsAre("pending ci / build (push)"));
  go("built");
  await_queue();
  EXPECT_THAT(trace(),
              ElementsAre(cat("pushed ", commit, " refs/heads/main maintainer var secret")));
  EXPECT_THAT(verdicts(commit), ElementsAre("success ci / build (push)", "error ci / deploy (push)",
                                            "failure ci / test (push)"));
  EXPECT_EQ(github.statuses(commit)[0]["target_url"].string(),
            "https://ci.example.com/runs/example/project/1#job-1");
  EXPECT_EQ(description(commit), "Did not run, since test did not succeed");
}

TEST_F(Serve, BadDeliveriesAreRefusedWithTheCauseAndARepeatRunsNothing) {
  write_on("push", "echo ran >> \"$TRACE\"");
  commit();
  serve();
  const auto refusal = [&](const http::ClientRequest& request) {
    const auto response = http::send(request, {});
    return cat(response.status, ' ', response.body);
  };
  const std::string ours = R"({"repository": {"full_name": "example/project"}, )";
  const auto good = delivery("push", cat(ours, push_fields(), '}'));
  auto forged = good;
  forged.body += ' ';
  EXPECT_THAT(refusal(forged), HasSubstr("401 the signature does not match"));
  forged.headers.erase("X-Hub-Signature-256");
  EXPECT_THAT(refusal(forged), HasSubstr("401 X-Hub-Signature-256 is missing"));
  for (const auto& [body, answer] :
       StringMap{{"{", "400 the body is no JSON: line 1"},
                 {"[]", "400 the body is no JSON object"},
                 {"{}", "400 the payload's \"repository.full_name\" is missing"},
                 {R"({"repository": {"full_name": "other/one"}})",
                  "404 the repository other/one is not served"},
                 {ours + R"("ref": "refs/heads/main", "after": "--upload-pack=x"})",
                  "400 the payload's \"after\""},
                 {ours + R"("ref": "-x"})", "400 the payload's \"ref\""},
                 {cat(ours, R"("ref": "refs/heads/x", "after": ")", std::string(40, '0'), "\"}"),
                  "202 ignored"}})
    EXPECT_THAT(refusal(delivery("push", body)), HasSubstr(answer));
  EXPECT_THAT(refusal(delivery("ping", "{}")), HasSubstr("200 pong"));
  EXPECT_THAT(refusal(delivery("issues", ours + "\"a\": 1}")), HasSubstr("is not served"));
  // NOLINTNEXTLINE(bugprone-string-constructor): it is meant to be too large
  EXPECT_THAT(refusal(delivery("push", std::string(25'000'001, ' '))), HasSubstr("413 "));

  EXPECT_THAT(refusal(good), HasSubstr("202 accepted"));
  await_queue();
  EXPECT_THAT(refusal(good), HasSubstr("200 accepted before"));
  // GitHub's default content type.
  EXPECT_THAT(refusal(delivery("push", "payload=" + url_encoded(good.body, ""))),
              HasSubstr("202 "));
  await_queue();
  EXPECT_THAT(trace(), ElementsAre("ran", "ran"));
  EXPECT_THAT(heddle("serve --listen 127.0.0.1:0").err, HasSubstr("another heddle serve"));
}

TEST_F(Serve, APullRequestRunsOnItsMergeAndAMergeGroupHasTheSameContexts) {
  write_on("[pull_request, merge_group]",
           "echo $(ls) $GITHUB_REF $(git log -1 --format=%s | cut -c1-6) >> \"$TRACE\"");
  commit();
  shell(
      "git checkout -qb topic; touch theirs; git add -A; git commit -qm t; git checkout -q main; "
      "echo 1 > ours; git add -A; git commit -qm o; git checkout -q topic");
  serve();
  deliver("pull_request", pull_request_fields({}));
  await_queue();
  shell(
      "git checkout -q --detach main; git merge -q -m GitHub topic; git update-ref "
      "refs/pull/7/merge HEAD");
  const auto merge = head();
  deliver("merge_group", cat(R"("action": "checks_requested", "merge_group": {"head_sha": ")",
                             merge, R"(", "head_ref": "refs/heads/gh-readonly-queue/main/pr-7"})"));
  await_queue();
  shell("git checkout -q topic");
  deliver("pull_request", pull_request_fields({"reopened"}));
  await_queue();
  EXPECT_THAT(trace(), ElementsAre("ours theirs refs/pull/7/merge Merge",
                                   "ours theirs refs/heads/gh-readonly-queue/main/pr-7 GitHub",
                                   "ours theirs refs/pull/7/merge GitHub"));
  EXPECT_THAT(verdicts(head()), ElementsAre("success ci / test"));
  EXPECT_THAT(verdicts(merge), ElementsAre("success ci / test"));

  write("ours", "another");
  commit();
  deliver("pull_request", pull_request_fields({"synchronize"}));
  EXPECT_THAT(await_statuses(head(), 1), ElementsAre("error heddle"));
  EXPECT_THAT(description(head()), HasSubstr("conflicts with main"));
  // An event that would have run nothing is no error.
  commit();
  deliver("pull_request", pull_request_fields({"assigned"}));
  await_queue();
  EXPECT_THAT(statuses(head()), ElementsAre());
}

TEST_F(Serve, FiltersGoByTheRepositoryWhereThePayloadIsOldOrSilent) {
  write_on("{push: {paths: [code]}, pull_request: {paths: [code]}}",
           "echo $GITHUB_EVENT_NAME ${{ github.event.repository.name }} >> \"$TRACE\"");
  commit();
  const auto old_base = head();
  write("code", "1");
  commit();
  const auto base = head();
  shell("git checkout -qb topic");
  write("manual", "");
  commit();
  serve();
  deliver("pull_request", replace_all(pull_request_fields({}), base, old_base));
  write("code", "2");
  shell("git commit -qam 'Try [skip ci]'");
  const auto short_push = [&] {
    deliver("push", cat(R"("ref": "refs/heads/topic", "after": ")", head(), '"'));
  };
  deliver("pull_request", pull_request_fields({"synchronize"}));
  short_push();
  await_queue();
  EXPECT_THAT(runs(), ElementsAre());

  commit();
  short_push();
  await_queue();
  // By now its files are no longer changed since main.
  shell("git checkout -q main; git merge -q topic; git commit -q --allow-empty -m later");
  deliver("pull_request", pull_request_fields({"assigned"}));
  await_queue();
  EXPECT_EQ(call("/api/runs/example/project/1/rerun", "{}").status / 100, 2);
  await_queue();
  EXPECT_THAT(trace(), ElementsAre("push project", "push project"));
}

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

TEST_F(Serve, ALateEventOfAnEarlierHeadRunsNothing) {
  write_on("pull_request", "true");
  commit();
  shell("git checkout -qb topic");
  const auto event_at = [&](std::string_view second) {
    return replace_all(pull_request_fields({"synchronize"}), R"("state")",
                       cat(R"("updated_at": "2027-01-01T00:00:)", second, R"(Z", "state")"));
  };
  commit();
  const auto earlier = head();
  const auto late = event_at("01");
  commit();
  serve();
  for (const auto& fields : {event_at("03"), late, event_at("02")}) deliver("pull_request", fields);
  await_queue();
  EXPECT_EQ(runs().size(), 2U);
  EXPECT_THAT(statuses(earlier), ElementsAre());
}

TEST_F(Serve, OnlyWhatIsListedRunsAndAnInvalidWorkflowStopsNoOther) {
  const auto job = [](std::string_view id, std::string_view more = "") {
    return cat("  ", id, ": {runs-on: ubuntu-latest, ", more, "steps: [run: echo ", id,
               " >> \"$TRACE\"]}\n");
  };
  write(".github/workflows/gpu.yml", cat("on: [push, release]\njobs:\n", job("setup"), job("cpu"),
                                         job("gpu", "needs: setup, "), job("both")));
  write(".github/workflows/other.yml", cat("on: push\njobs:\n", job("both"), job("docs")));
  write(".github/workflows/release.yml", cat("on: push\njobs:\n", job("gpu")));
  write(".github/workflows/broken.yml", "on: push\njobs: [\n");
  write("../outside.yml", cat("on: push\njobs:\n", job("gpu")));
  shell("ln -s \"$PWD/../outside.yml\" .github/workflows/link.yml");
  commit();
  serve(
      "workflows: [gpu.yml, .github/workflows/other.yml, broken.yml, link.yml], jobs: [gpu, "
      "'other.yml:both', gpus]");
  server->await("\"jobs\" lists \"gpus\"");
  server->await("the event release is not served");
  const auto commit = push();
  await_queue();
  EXPECT_THAT(trace(), UnorderedElementsAre("setup", "gpu", "both"));
  EXPECT_THAT(verdicts(commit), AllOf(testing::SizeIs(5), Contains("failure broken.yml (push)"),
                                      Contains("failure link.yml (push)")));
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

TEST_F(Serve, DispatchesHaveTheirInputsAndPayloads) {
  write_on(
      "{workflow_dispatch: {inputs: {size: {required: true}}}, repository_dispatch: {types: "
      "[bench]}}",
      "echo $GITHUB_REF ${{ inputs.size }}${{ github.event.client_payload.n }} >> \"$TRACE\"");
  commit();
  shell("git branch topic");
  serve();
  const std::string workflow = R"("workflow": ".github/workflows/main.yml", )";
  deliver("workflow_dispatch", workflow + R"("ref": "topic", "inputs": {"size": "7"})");
  await("refs/heads/topic 7");
  deliver("repository_dispatch", R"("action": "other")");
  deliver("repository_dispatch", R"("action": "bench", "client_payload": {"n": 3})");
  await("refs/heads/main 3");
  deliver("workflow_dispatch", workflow + R"("ref": "refs/heads/main")");
  server->await("the input \"size\" is required");
  await_queue();
  EXPECT_EQ(runs().size(), 2U);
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

TEST_F(Serve, ALabelThatWaitsForTheApiHoldsUpNoPush) {
  write_on("[push, pull_request]", "echo ran >> \"$TRACE\"");
  commit();
  serve();
  github.is_down = true;
  deliver("pull_request", pull_request_fields({"labeled", "gpu", false, true}));
  server->await("cannot ask who may approve");
  push();
  await("ran");
  github.is_down = false;
  await_queue();
}

TEST_F(Serve, FaultySettingsStopNoServerAndLoseNoEvent) {
  write_on("push", "true");
  commit();
  serve();
  const std::string settings = "../home/.config/heddle/config.yml";
  shell(cat("cp ", settings, " ../good; sed -i s/api-token/absent/ ", settings));
  server->signal(SIGHUP);
  server->await("keeping the old settings");
  write("../absent", cat("# for the CI\n", kApiToken));
  server->signal(SIGHUP);
  server->await("give the token alone");
  write(settings, "serve: [");
  const auto commit = push();
  server->await("cannot read the settings");
  stop_server(SIGKILL);
  // As a power cut can leave it.
  shell(cat("cp ../good ", settings,
            "; truncate -s 0 ~/.local/state/heddle/serve/queue/*/outcome.json"));
  start_server();
  await_queue();
  EXPECT_THAT(verdicts(commit), ElementsAre("success ci / test (push)"));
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

TEST_F(Serve, AForkWaitsForAMaintainerAtEachCommitAndGetsNoSecret) {
  write_workflow(R"yaml(name: ci
on: pull_request
jobs:
  test:
    runs-on: ubuntu-latest
    steps:
      - run: |
          test -z "${{ secrets.S }}${{ secrets.GLOBAL }}$HOOK$DASHBOARD$FROM_ENV"
          test ! -e "${{ vars.TOKEN_FILE }}"
)yaml");
  commit();
  shell("git checkout -qb topic; git commit -q --allow-empty -m 1");
  environment["FROM_ENV"] = "secret";
  serve(cat("secrets: {S: {env: FROM_ENV}}, vars: {TOKEN_FILE: '", path("../api-token"), "'}"), "",
        "secrets: {GLOBAL: {env: FROM_ENV}}\nhosts: {local: {isolation: none}}");
  const auto event = [&](const std::string& action, const std::string& label,
                         const std::string& by) {
    deliver("pull_request", pull_request_fields({action, label, false, true, by}));
  };
  event("opened", "", "author");
  event("labeled", "bug", "maintainer");
  event("labeled", "gpu", "passer-by");
  await_queue(1);
  EXPECT_THAT(await_statuses(head(), 1), ElementsAre("pending approval"));
  stop_server(SIGKILL);
  start_server();
  event("labeled", "gpu", "maintainer");
  await_queue();
  EXPECT_THAT(verdicts(head()), ElementsAre("success approval", "success ci / test"));

  for (int round = 0; round < 2; ++round) {
    commit();
    event("synchronize", "gpu", "author");
    EXPECT_THAT(await_statuses(head(), 1), ElementsAre("pending approval"));
  }
  server->await("the pull request has moved on");
  await_queue(1);
  EXPECT_THAT(verdicts(shell("git rev-parse HEAD~")), ElementsAre("error approval"));
  event("closed", "", "author");
  await_queue();
  EXPECT_THAT(verdicts(head()), ElementsAre("error approval"));
  EXPECT_EQ(runs().size(), 1U);
}

TEST_F(Serve, NoJobSeesTheServersTokens) {
  commit();
  environment["HEDDLE_ISOLATION"] = "sandbox";
  serve("", "", cat("hosts: {local: {mounts: ['", path(".."), "']}}"));
  write_on("push",
           "cat /proc/*/environ \"${TRACE%/*}/api-token\" 2>&1 | grep -ac -e hickor[y] -e damso[n] "
           "-e almon[d] >> \"$TRACE\" || echo \"[${{ github.token }}]\" >> \"$TRACE\"");
  push();
  await_queue();
  EXPECT_THAT(trace(), ElementsAre("0", "[]"));
  EXPECT_EQ(shell("grep -rlE 'hickory|damson|almond' ~/.local/state || true"), "");
}

TEST_F(Serve, RunsOutliveACrashAndAReloadAndAreResumedAfterAStop) {
  write_workflow(R"yaml(name: ci
on: push
jobs:
  build: {runs-on: ubuntu-latest, steps: [run: echo build >> "$TRACE"]}
  test: {needs: build, runs-on: ubuntu-latest, steps: [run: echo test $GITHUB_RUN_ATTEMPT >> "$TRACE"; await end]}
)yaml");
  commit();
  serve();
  const auto commit = push();
  await("test 1");
  stop_server(SIGKILL);
  start_server();
  server->await("run 1 has begun");
  server->signal(SIGHUP);
  EXPECT_TRUE(eventually([&] {
    return testing::Value(server->log(), testing::ContainsRegex("starting anew.*run 1 has begun"));
  }));
  EXPECT_EQ(stop_server(SIGTERM), 0);
  EXPECT_THAT(verdicts(commit), Contains("error ci / test (push)"));
  go("end");
  start_server();
  await_queue();
  EXPECT_THAT(trace(), ElementsAre("build", "test 1", "test 2"));
  EXPECT_THAT(verdicts(commit),
              ElementsAre("success ci / build (push)", "success ci / test (push)"));
}

TEST_F(Serve, WhatAPowerCutLeftIsTornDownAndReported) {
  write_workflow(R"yaml(name: ci
on: push
jobs:
  test:
    runs-on: ubuntu-latest
    steps:
      - {uses: zama-ai/slab-github-runner@v1, with: {mode: start, backend: cloud, profile: big}}
      - run: echo working >> "$TRACE"; await never
)yaml");
  commit();
  serve(
      "", "",
      R"yaml(providers: {cloud: {start: 'echo "{\"host\": \"local\"}"', stop: 'echo stop >> "$TRACE"'}})yaml");
  const auto commit = push();
  await("working");
  cut_power();
  start_server();
  await("stop");
  await_queue();
  EXPECT_THAT(verdicts(commit), ElementsAre("error ci / test (push)", "error heddle (push)"));
  EXPECT_EQ(runs().size(), 1U);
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

TEST_F(Serve, AThousandDeliveriesAcrossKillsGiveOneRunEach) {
  constexpr int kDeliveries = 1000;
  write_workflow(R"yaml(on: push
jobs: {test: {runs-on: ubuntu-latest, steps: [run: 'echo ${{ github.event.nth }} >> "$TRACE"']}}
)yaml");
  commit();
  serve("", "max-runs: 4, statuses-per-minute: 100000");
  const auto fields = push_fields();
  std::mt19937 random(7);  // NOLINT(cert-msc32-c,cert-msc51-cpp): it has to repeat
  int kills = 0;
  // Deliveries and runs go on while the fuse burns.
  const auto until_killed = [&](int most_milliseconds, const std::function<void()>& work) {
    std::thread fuse([&, delay = std::uniform_int_distribution(0, most_milliseconds)(random)] {
      wait_for_input({}, delay);
      server->signal(SIGKILL);
    });
    work();
    fuse.join();
    server->finish();
    ++kills;
    start_server();
  };
  for (int next = 0; next < kDeliveries;) {
    until_killed(500, [&] {
      try {
        for (; next < kDeliveries; ++next) {
          const auto body = cat(R"({"repository": {"full_name": "example/project"}, "nth": )", next,
                                ", ", fields, '}');
          ASSERT_EQ(http::send(delivery("push", body, cat("id-", next)), {}).status / 100, 2);
        }
      } catch (const http::ConnectionError&) {
        return;  // that one is delivered again
      }
    });
  }
  while (trace().size() < kDeliveries * 9 / 10 && kills < 2000) until_killed(1500, [] {});
  await_queue();
  const auto ran = trace();
  EXPECT_EQ(ran.size(), std::size_t{kDeliveries});
  EXPECT_EQ(std::set(ran.begin(), ran.end()).size(), std::size_t{kDeliveries});
  EXPECT_EQ(runs().size(), std::size_t{kDeliveries});
  std::cout << kills << " kills\n";
}

}  // namespace
}  // namespace heddle::test
