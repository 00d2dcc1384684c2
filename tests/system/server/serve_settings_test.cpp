// `heddle serve` reads a repository's settings and workflows as `heddle run` does, and says so on
// the commit when it cannot.

#include "rigs/serve_rig.h"

namespace heddle::test {
namespace {

using ServeSettings = ServeRig;
using testing::Contains;

constexpr const char* kGate = "jobs: {test: {fail-on: [test]}}\n";

TEST_F(ServeSettings, AGateHoldsUnderEitherNameAndThroughLinks) {
  write_on("push", "true");
  write("ci/gate.yml", kGate);
  commit();
  serve();
  for (const char* layout :
       {"cp ci/gate.yml .github/heddle.yaml",
        "rm .github/heddle.yaml; ln -s gate.yml ci/link; ln -s ../ci/link .github/heddle.yml",
        "mv .github/workflows/main.yml ci/; ln -s ../../ci/main.yml .github/workflows/",
        "mv .github hub; ln -s hub .github"}) {
    shell(layout);
    const auto commit = push();
    await_queue();
    EXPECT_THAT(verdicts(commit), ElementsAre("failure ci / test (push)")) << layout;
    EXPECT_THAT(description(commit), HasSubstr("fail-on: test")) << layout;
  }
}

TEST_F(ServeSettings, SettingsThatCannotBeUsedAreAnErrorAlsoIfNothingIsTriggered) {
  write_on("{push: {paths: [code]}}", "true");
  write("../outside.yml", kGate);
  commit();
  serve();
  for (const auto& [change, error] : StringMap{
           {"ln -s \"$PWD/../outside.yml\" .github/heddle.yml", "leads out of the repository"},
           {"ln -s absent .github/heddle.yml", "leads to no file"},
           {"echo 'jobs: [' > .github/heddle.yml", "heddle.yml:"},
           {"echo 'jobs: {gone: {fail-on: test}}' > .github/heddle.yml", "gone"}}) {
    for (const char* more : {"", "; date +%N > code"}) {
      shell(cat("rm -f .github/heddle.yml; ", change, more));
      const auto commit = push();
      await_queue();
      EXPECT_THAT(verdicts(commit), ElementsAre("error heddle (push)")) << change << more;
      EXPECT_THAT(description(commit), HasSubstr(error));
    }
  }
}

TEST_F(ServeSettings, AGateMayBeForAWorkflowThatIsNotServed) {
  write_on("push", "true");
  write(".github/workflows/other.yml",
        "on: push\njobs: {bench: {runs-on: ubuntu-latest, steps: [run: 'true']}}\n");
  write(".github/heddle.yml", "jobs: {bench: {fail-on: [regression]}}\n");
  commit();
  serve("workflows: [main.yml]");
  const auto commit = push();
  await_queue();
  EXPECT_THAT(verdicts(commit), ElementsAre("success ci / test (push)"));
}

TEST_F(ServeSettings, ALaterEventOfTheCommitClearsTheErrorsThatItsBaseHadCaused) {
  write_on("pull_request", "true");
  write("file", "");
  commit();
  shell("git checkout -qb topic; echo theirs > file; git commit -qam t");
  serve();
  const auto reopen_after = [&](std::string_view change) {
    shell(cat("git checkout -q main; ", change,
              "; git add -A; git commit -qm m; git checkout -q topic"));
    deliver("pull_request", pull_request_fields({"reopened"}));
    await_queue();
    return verdicts(head());
  };
  EXPECT_THAT(reopen_after("echo ours > file"), ElementsAre("error heddle"));
  EXPECT_THAT(reopen_after(": > file; echo 'jobs: [' > .github/workflows/b.yml"),
              ElementsAre("failure b.yml", "success ci / test", "success heddle"));
  EXPECT_THAT(reopen_after("sed s/ci$/b/ .github/workflows/main.yml > .github/workflows/b.yml"),
              Contains("success b.yml"));
  // The error stays with its run when the event is long forgotten.
  shell("rm -r ~/.local/state/heddle/serve/done/*");
  EXPECT_THAT(call("/runs/example/project/1").body, HasSubstr("b.yml:"));
}

TEST_F(ServeSettings, ADispatchHasTheInputsOfItsOwnBranch) {
  write_on("{workflow_dispatch: {inputs: {size: {required: true}}}}", "true");
  commit();
  serve();
  server->await("serves ");
  shell("git checkout -qb topic");
  write_on("{workflow_dispatch: {inputs: {depth: {required: true}, mode: {default: fast}}}}",
           "echo ${{ inputs.depth }} >> \"$TRACE\"");
  shell("git commit -qam t; git update-ref refs/pull/7/head HEAD; git checkout -q main");
  const auto dispatch = [&](std::string_view ref, std::string_view input) {
    return call("/api/repositories/example/project/dispatch",
                cat(R"({"workflow": "main.yml", "ref": ")", ref, R"(", "inputs": {")", input,
                    R"(": "3"}})"))
        .status;
  };
  EXPECT_EQ(dispatch("", "depth"), 422);
  EXPECT_EQ(dispatch("topic", "size"), 422);
  EXPECT_EQ(dispatch("absent", "size"), 422);
  EXPECT_EQ(dispatch("refs/pull/7/head", "depth"), 422);
  EXPECT_EQ(dispatch("topic", "depth"), 202);
  await_queue();
  EXPECT_THAT(trace(), ElementsAre("3"));
  EXPECT_THAT(call("/runs/example/project/1").body, HasSubstr("fast"));
}

TEST_F(ServeSettings, ARegressionWithoutAGateIsNamedInTheStatus) {
  write_on(
      "push",
      R"sh(echo '{"backend": "X", "case": "a", "op": "A", "runs": 1, "time_us": '$(cat us)})sh");
  commit();
  serve();
  for (const char* microseconds : {"100", "200"}) {
    write("us", microseconds);
    push();
    await_queue();
  }
  EXPECT_THAT(verdicts(head()), ElementsAre("success ci / test (push)"));
  EXPECT_THAT(description(head()), HasSubstr("1 regression"));

  write(".github/heddle.yml", "jobs: {test: {fail-on: [regression]}}\n");
  push();
  await_queue();
  EXPECT_THAT(description(head()), testing::EndsWith("regression (fail-on: regression)"));
}

}  // namespace
}  // namespace heddle::test
