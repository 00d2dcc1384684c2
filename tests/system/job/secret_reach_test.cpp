// Which jobs, hosts and files a secret or a credential reaches.

#include "rigs/gpu_project.h"

namespace heddle::test {
namespace {

using testing::AllOf;
using testing::UnorderedElementsAre;

class SecretReach : public testing::Test, public GpuProject {
 protected:
  /// The files of heddle's state that hold `text`.
  [[nodiscard]] std::string stored_in(const std::string& text) const {
    return shell(cat("grep -rlF -e ", shell_quote(text), " ~/.local/state/heddle || true"));
  }

  /// The host "lab" is this machine behind a stand-in for ssh, which records all that is sent.
  void add_recorded_host() const {
    write("../bin/ssh", R"sh(#!/bin/bash
cd "$(dirname "$0")/.." && mkdir -p far && cd far || exit
HOME=$PWD exec sh -c "${@: -1}" < <(exec tee -a ../sent)
)sh");
    configure("hosts: {lab: {ssh: lab, labels: [lab], isolation: none}}\n");
  }

  /// Those of the secrets A, B and GITHUB_TOKEN that a job with these steps makes heddle send.
  Strings sent_for(std::string_view steps, const std::string& flags = "") const {
    write_job("lab", steps);
    write("../sent", "");
    const auto outcome =
        heddle("run -s A=walnut-a -s B=walnut-b -s GITHUB_TOKEN=walnut-t " + flags);
    EXPECT_EQ(outcome.code, 0) << outcome.log();
    EXPECT_THAT(outcome.log(), Not(HasSubstr("walnut-")));
    return words(shell("grep -ao 'walnut-[abt]' ../sent | sort -u"), "\n");
  }
};

TEST_F(SecretReach, AJobInheritsNoDescriptorThatHeddleWasStartedWith) {
  add_recorded_host();
  write("../private", "walnut");
  for (const char* label : {"ubuntu-latest", "lab"}) {
    write_job(label, "\n- run: if cat <&57; then echo open; else echo closed; fi >> \"$TRACE\"");
    EXPECT_EQ(heddle("run 57<../private").code, 0);
  }
  EXPECT_THAT(trace(), ElementsAre("closed", "closed"));
}

TEST_F(SecretReach, AHostGetsOnlyTheSecretsThatItsJobCanName) {
  add_recorded_host();
  EXPECT_THAT(sent_for("\n- run: 'true'"), IsEmpty());
  EXPECT_THAT(sent_for("\n- run: echo ${{ secrets.a }} ${{ github.sha }}"),
              ElementsAre("walnut-a"));
  EXPECT_THAT(sent_for("\n- run: echo ${{ secrets[vars.NAME] }}", "--var NAME=B"),
              ElementsAre("walnut-b"));
  EXPECT_THAT(sent_for("\n- run: echo ${{ github.token }}"), ElementsAre("walnut-t"));
  EXPECT_THAT(sent_for("\n- run: echo $URL", "--env URL=x/walnut-b"), ElementsAre("walnut-b"));
  EXPECT_THAT(sent_for("\n- run: echo '${{ toJSON(secrets) }}'"),
              ElementsAre("walnut-a", "walnut-b", "walnut-t"));
}

TEST_F(SecretReach, AJobStillGetsASecretWhoseNameAStepComputes) {
  write_steps(R"yaml(
- {id: pick, run: echo name=B >> "$GITHUB_OUTPUT"}
- run: echo "${{ secrets[steps.pick.outputs.name] }}" >> "$TRACE"
)yaml");
  EXPECT_EQ(heddle("run -s A=walnut-a -s B=walnut-b").code, 0);
  EXPECT_THAT(trace(), ElementsAre("walnut-b"));
}

TEST_F(SecretReach, AnExportedCredentialReachesAJobOnlyThroughAFlag) {
  environment.insert({{"GH_TOKEN", "walnut-gh"},
                      {"AWS_SECRET_ACCESS_KEY", "walnut-aws"},
                      {"DATABASE_URL", "postgres://app:walnut-db@db/production"},
                      {"https_proxy", "http://me:walnut-proxy@127.0.0.1:9"},
                      {"CUDA_HOME", "/opt/cuda"}});
  write_steps(R"yaml(
- run: env; echo "$CUDA_HOME ${GH_TOKEN-unset}" >> "$TRACE"
)yaml");
  const auto outcome = heddle("run");
  EXPECT_THAT(outcome.log(), AllOf(Not(HasSubstr("walnut")), HasSubstr("pass --env GH_TOKEN")));
  EXPECT_THAT(outcome.out, HasSubstr("https_proxy=http://me:***@"));
  EXPECT_EQ(stored_in("walnut"), "");
  EXPECT_THAT(heddle("run --env GH_TOKEN").log(), Not(HasSubstr("pass --env")));
  EXPECT_THAT(trace(), ElementsAre("/opt/cuda unset", "/opt/cuda walnut-gh"));
}

TEST_F(SecretReach, TheValuesOfAnEnvFileAreReadAgainAndNotStored) {
  write("app.env", "DATABASE=walnut-first\n");
  write_steps(R"yaml(
- env: {URL: "db://${{ env.DATABASE }}/x"}
  run: 'false'
)yaml");
  EXPECT_EQ(heddle("run --env-file app.env").code, 1);
  EXPECT_EQ(stored_in("walnut"), "");
  write("app.env", "DATABASE=walnut-second\n");
  EXPECT_THAT(heddle("shell <<< 'echo \"is $DATABASE $URL\"'").log(),
              HasSubstr("is walnut-second db://walnut-second/x"));
}

TEST_F(SecretReach, TheServersSecretsReachNoJobOfAPersonsRun) {
  configure(
      "serve: {repositories: {a/b: {environments: {pypi: {secrets: {A: {env: UPLOAD}}}}}}}\n");
  environment["UPLOAD"] = "walnut";
  write_steps("\n- run: echo \"${UPLOAD-unset}\" >> \"$TRACE\"");
  EXPECT_EQ(heddle("run").code, 0);
  EXPECT_THAT(trace(), ElementsAre("unset"));
}

TEST_F(SecretReach, AnInputThatLooksLikeACredentialIsNotShown) {
  write_workflow(R"yaml(on: {workflow_dispatch: {inputs: {password: {}, suite: {default: full}}}}
jobs: {test: {runs-on: x, steps: [run: 'true']}}
)yaml");
  EXPECT_EQ(heddle("run workflow_dispatch --input password=walnut").code, 0);
  const auto inputs = heddle("show --json").json()["inputs"];
  EXPECT_EQ(inputs["password"].string(), "***");
  EXPECT_EQ(inputs["suite"].string(), "full");
}

TEST_F(SecretReach, AFileThatIsAPipeIsReadOnce) {
  write_workflow(R"yaml(on: pull_request
jobs: {test: {runs-on: x, steps: [run: 'echo "is ${{ secrets.A }}" >> "$TRACE"']}}
)yaml");
  commit();
  EXPECT_EQ(heddle("run -j test --secret-file <(echo A=walnut)").code, 0);
  EXPECT_THAT(trace(), ElementsAre("is walnut"));
}

TEST_F(SecretReach, ACredentialThatIsTypedAfterEnvIsAskedForAgain) {
  write_steps("\n- run: echo \"$HF_TOKEN\" >> \"$TRACE\"; false");
  EXPECT_EQ(heddle("run --env HF_TOKEN=walnut-first").code, 1);
  EXPECT_EQ(stored_in("walnut"), "");
  EXPECT_THAT(heddle("resume").err, HasSubstr("--env HF_TOKEN: no such variable is set"));
  EXPECT_EQ(heddle("resume --env HF_TOKEN=walnut-second").code, 1);
  EXPECT_THAT(trace(), ElementsAre("walnut-first", "walnut-second"));
}

TEST_F(SecretReach, AJobWithAnEnvironmentGetsASecretOnlyWithApprove) {
  configure("secrets: {KEY: {command: echo walnut}}\n");
  write_workflow(R"yaml(on: push
jobs:
  docs: {environment: pages, runs-on: x, steps: [run: echo docs >> "$TRACE"]}
  deploy:
    environment: {name: "${{ vars.TARGET }}", url: "${{ steps.a.outputs.url }}"}
    runs-on: x
    steps: [run: 'echo "deploy ${{ secrets.KEY }}" >> "$TRACE"']
  announce: {needs: deploy, runs-on: x, steps: [run: echo announce >> "$TRACE"]}
)yaml");
  EXPECT_THAT(heddle("plan --var TARGET=Production").out, HasSubstr("--approve Production"));
  const auto outcome = heddle("run --var TARGET=Production --approve pages");
  EXPECT_EQ(outcome.code, 3);
  EXPECT_THAT(outcome.out, AllOf(HasSubstr("would get the secret KEY"),
                                 HasSubstr("heddle resume 1 --approve Production")));
  EXPECT_THAT(trace(), ElementsAre("docs"));
  EXPECT_EQ(heddle("resume --approve production").code, 0);
  EXPECT_THAT(trace(), UnorderedElementsAre("docs", "deploy walnut", "announce"));
}

}  // namespace
}  // namespace heddle::test
