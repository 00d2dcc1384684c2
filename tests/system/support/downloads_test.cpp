#include "rigs/gpu_project.h"

namespace heddle::test {
namespace {

using testing::AllOf;

/// The fixture's git maps github.com to the folder ../remotes.
class Downloads : public testing::Test, public GpuProject {
 protected:
  /// Commits what has been written under ../remotes/NAME, and returns the commit.
  std::string publish(const std::string& name,
                      const std::string& then = "true") const {  // NOLINT(modernize-use-nodiscard)
    return shell(cat("cd ../remotes/", name,
                     " && git init -q -b main && git add -A && git commit -qm work && ", then,
                     " && git rev-parse HEAD"));
  }

  void write_action(const std::string& says) const {
    write(
        "../remotes/acme/tools/say/action.yml",
        cat("runs: {using: composite, steps: [{shell: bash, run: 'echo ", says,
            R"( $(ls "$GITHUB_ACTION_PATH") >> "$TRACE"; touch "$GITHUB_ACTION_PATH/../scribble" "$GITHUB_ACTION_PATH/zz"'}]})"));
  }
};

TEST_F(Downloads, ActionsComeByTagBranchOrCommitAndStayUsableOffline) {
  write_action("old");
  const auto commit = publish("acme/tools", "git tag -a -m one v1 && git branch both");
  write_action("new");
  publish("acme/tools", "git tag both");
  write_steps(
      cat("\n- uses: acme/tools/say@v1\n- uses: acme/tools/say@main\n- uses: "
          "acme/tools/say@both\n- uses: acme/tools/say@",
          commit));
  const auto expect_all_four = [&](const char* flags) {
    write("../trace", "");
    auto outcome = heddle(cat("run ", flags));
    EXPECT_THAT(trace(),
                ElementsAre("old action.yml", "new action.yml", "new action.yml", "old action.yml"))
        << outcome.log();
    return outcome.out;
  };
  EXPECT_THAT(heddle("run --action-offline-mode").out,
              HasSubstr("acme/tools@v1 has not been downloaded yet"));
  expect_all_four("");
  shell("mv ../remotes ../gone");
  EXPECT_THAT(expect_all_four("--action-offline-mode"), Not(HasSubstr("warning")));
  EXPECT_THAT(expect_all_four(""),
              HasSubstr("using the copy of acme/tools@main from an earlier run"));
}

TEST_F(Downloads, ABranchIsFollowedFromRunToRunAndAPreScriptRunsFirst) {
  write("../remotes/acme/js/action.yml", "runs: {using: node24, pre: say.js, main: say.js}");
  write_steps("\n- run: echo step >> \"$TRACE\"\n- uses: acme/js@main");
  for (const char* word : {"one", "two"}) {
    write("../remotes/acme/js/say.js",
          cat("require('fs').appendFileSync(process.env.TRACE, '", word, "\\n')"));
    publish("acme/js");
    EXPECT_EQ(heddle("run").code, 0);
  }
  EXPECT_THAT(trace(), ElementsAre("one", "step", "one", "two", "step", "two"));
}

TEST_F(Downloads, WhatCannotBeHadFailsOnlyAStepThatRuns) {
  write_action("x");
  const auto commit = publish("acme/tools");
  for (const auto& [uses, complaint] :
       StringMap{{"acme/missing@v1", "cannot download acme/missing@v1: cannot reach"},
                 {"acme/tools@v9", "has no branch or tag \"v9\""},
                 {"acme/tools@" + commit.substr(0, 8), "a commit needs its full id"},
                 {"acme/tools/other@main",
                  "no action.yml or action.yaml in \"acme/tools@main/other\""}}) {
    write_steps(cat("\n- {if: false, uses: acme/absent@v1}\n- run: echo ran\n- uses: ", uses));
    const auto outcome = heddle("run");
    EXPECT_EQ(outcome.code, 1);
    EXPECT_THAT(outcome.out, AllOf(HasSubstr("] ran"), HasSubstr(complaint)));
  }
}

TEST_F(Downloads, AReusableWorkflowComesWithThoseThatItCalls) {
  write("../remotes/acme/ci/.github/workflows/outer.yml",
        "on: workflow_call\njobs: {inner: {uses: ./.github/workflows/inner.yml}}");
  write("../remotes/acme/ci/.github/workflows/inner.yml",
        "on: workflow_call\njobs: {work: {runs-on: own, steps: [run: echo called >> \"$TRACE\"]}}");
  publish("acme/ci", "git tag v1");
  write_workflow("on: push\njobs: {call: {uses: acme/ci/.github/workflows/outer.yml@v1}}");
  write(".github/workflows/release.yml",
        "on: release\njobs: {call: {uses: acme/unreachable/.github/workflows/x.yml@v1}}");
  const auto outcome = heddle("run");
  EXPECT_EQ(cat(outcome.code, outcome.err), "0");
  EXPECT_THAT(trace(), ElementsAre("called"));
  EXPECT_FALSE(exists(path("../home/.cache/heddle/actions/acme/unreachable")));
}

TEST_F(Downloads, ABuiltInActionCanBeTurnedOff) {
  write("../remotes/actions/cache/action.yml",
        "runs: {using: composite, steps: [{shell: bash, run: echo real >> \"$TRACE\"}]}");
  publish("actions/cache", "git tag v4");
  configure("disabled-builtins: [actions/cache]");
  write_steps("\n- uses: actions/cache@v4");
  EXPECT_EQ(heddle("run").code, 0);
  EXPECT_THAT(trace(), ElementsAre("real"));
}

TEST_F(Downloads, CheckoutTakesAnotherRepositoryAtAnyRefAndDepth) {
  write("../remotes/acme/lib/version", "1");
  const auto first = publish("acme/lib", "git tag -a -m one v1");
  write("../remotes/acme/lib/version", "2");
  publish("acme/lib");
  const auto step = [](const std::string& inputs) {
    return cat("\n- {uses: actions/checkout@v4, with: {repository: acme/lib, path: lib, ", inputs,
               "}}",
               "\n- run: cd lib; echo $(cat version) $(git rev-list --count HEAD) $(git branch "
               "--show-current) $(git tag) >> \"$TRACE\"");
  };
  write_steps(step("ref: ''") + step("ref: v1") + step("ref: " + first) +
              step("ref: main, fetch-depth: 0"));
  EXPECT_EQ(heddle("run").code, 0);
  EXPECT_THAT(trace(), ElementsAre("2 1 main", "1 1 v1", "1 1 v1", "2 2 main v1"));
}

TEST_F(Downloads, ASecondCheckoutKeepsTheRepositoryAndUnderBindLosesNoWork) {
  write("../remotes/acme/lib/version", "1");
  publish("acme/lib");
  const std::string checkout =
      "\n- {uses: actions/checkout@v4, with: {repository: acme/lib, path: lib}}";
  write_steps(checkout +
              "\n- run: cd lib && git tag mine && git config own.key kept && touch litter" +
              checkout +
              "\n- run: cd lib && git fsck && echo $(git tag) $(git config own.key) $(ls) $(git "
              "status -s) >> \"$TRACE\"");
  EXPECT_EQ(heddle("run").code, 0);
  EXPECT_THAT(trace(), ElementsAre("mine kept version"));

  write_steps(checkout);
  EXPECT_EQ(heddle("run --bind").code + heddle("run --bind").code, 0);
  for (const char* work : {"echo 2 > lib/version", "git -C lib commit -qam mine"}) {
    shell(work);
    EXPECT_THAT(heddle("run --bind").out, HasSubstr("would replace your files"));
    EXPECT_EQ(shell("cat lib/version"), "2");
  }
}

TEST_F(Downloads, ATokenReachesTheServerAndLaterStepsButNoFileThatStays) {
  write("../remotes/acme/lib/file", "");
  publish("acme/lib", "git clone -q --bare . ../../../served/acme/lib");
  write("../serve.py", R"py(import base64, http.server, os
class Git(http.server.CGIHTTPRequestHandler):
    def run(self):
        if self.headers["Authorization"] != "basic " + base64.b64encode(b"x-access-token:walnut").decode():
            return self.send_error(403)
        import subprocess
        path, _, query = self.path.partition("?")
        body = self.rfile.read(int(self.headers["Content-Length"] or 0))
        env = dict(os.environ, GIT_PROJECT_ROOT="../served", GIT_HTTP_EXPORT_ALL="1", PATH_INFO=path, QUERY_STRING=query,
                   REQUEST_METHOD=self.command, CONTENT_TYPE=self.headers["Content-Type"] or "")
        self.wfile.write(b"HTTP/1.0 200 OK\r\n" + subprocess.run(["git", "http-backend"], input=body, env=env, stdout=-1).stdout)
    do_GET = do_POST = run
server = http.server.HTTPServer(("127.0.0.1", 0), Git)
print(server.server_port, "serving", flush=True)
server.serve_forever()
)py");
  const Background server(*this, "python3 ../serve.py");
  server.await("serving");
  write_steps(
      cat("\n- {uses: actions/checkout@v4, with: {repository: acme/lib, github-server-url: "
          "'http://127.0.0.1:",
          words(server.log()).at(0),
          "'}}\n- run: git ls-remote origin && echo fetched >> \"$TRACE\"; exit 1"));
  EXPECT_THAT(heddle("run").out, HasSubstr("-s GITHUB_TOKEN"));
  write("../bin/gh", "#!/bin/sh\necho walnut\n");
  EXPECT_EQ(heddle("run --gh-token").code, 1);
  EXPECT_THAT(trace(), ElementsAre("fetched"));
  EXPECT_EQ(shell("grep -rlE 'walnut|eC1hY2Nlc3MtdG9rZW46' ~ || true"), "");
}

TEST_F(Downloads, LargeFilesComeFromTheWorkingTreeOnlyWhenAskedFor) {
  shell("git lfs install > /dev/null && git lfs track '*.bin' && echo committed > a.bin");
  commit();
  shell("echo uncommitted > b.bin");
  write_steps(R"yaml(
- uses: actions/checkout@v4
- run: head -c7 a.bin | xargs >> "$TRACE"
- {uses: actions/checkout@v4, with: {lfs: true}}
- run: cat a.bin b.bin >> "$TRACE")yaml");
  const auto outcome = heddle("run");
  EXPECT_THAT(trace(), ElementsAre("version", "committed", "uncommitted")) << outcome.log();
}

TEST(Workspaces, EachWorkflowHasArtifactsOfItsOwn) {
  const GpuProject project;
  for (const std::string name : {"a", "b"}) {
    project.write(cat(".github/workflows/", name, ".yml"),
                  cat("on: push\njobs: {up: {runs-on: own, steps: [run: touch ", name,
                      ", {uses: actions/upload-artifact@v4, with: {path: ", name, "}}]}}"));
  }
  EXPECT_EQ(project.heddle("run").code, 0);
  EXPECT_EQ(project.shell("heddle artifacts -o ../got > /dev/null && cd ../got && echo */*"),
            "artifact-2/b artifact/a");
}

TEST(Workspaces, ThoseThatAreKeptArePrunedByAgeAndSize) {
  const GpuProject project;
  project.configure("hosts: {local: {max-work-size: 5MiB}}");
  const auto fail_in = [&](const char* job) {
    project.write_workflow(cat("on: push\njobs: {", job,
                               ": {runs-on: own, steps: [run: 'head -c 2M /dev/zero > ", job,
                               "; exit 1']}}"));
    EXPECT_EQ(project.heddle("run").code, 1);
    return project.shell("find ~/.cache/heddle/work -size +1M -printf '%f\\n' | sort | xargs");
  };
  EXPECT_EQ(fail_in("a"), "a");
  EXPECT_EQ(fail_in("b"), "a b");
  EXPECT_EQ(fail_in("c"), "b c");
  project.shell("touch -d '8 days ago' ~/.cache/heddle/work/*/[bc]*/0{,.lock}");
  EXPECT_EQ(fail_in("d"), "d");
}

}  // namespace
}  // namespace heddle::test
