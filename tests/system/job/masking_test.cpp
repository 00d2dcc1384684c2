// Secrets under real programs' colours, wrapping and dumps, and readers under short secrets.

#include "rigs/machine_rig.h"
#include "support/os/files.h"

namespace heddle::test {
namespace {

using testing::AllOf;

constexpr std::string_view kWalnut = "tok_9fA3kQ7zLm2Xw8Rt5Vb1";

class Masking : public testing::Test, public Project {
 protected:
  /// Runs `script` with the secret in `$S`.
  Outcome run(std::string_view script, std::string_view secret = kWalnut) {
    write("check.sh", script);
    write_steps(
        "\n- uses: actions/checkout@v4\n- {run: bash check.sh, env: {S: '${{ secrets.S }}'}}");
    commit();
    return heddle("run -s " + shell_quote(cat("S=", secret)));
  }

  /// All that heddle has stored or can show of the last run.
  std::string everything() const {
    auto text =
        shell("find ../home/.local/state/heddle/runs -type f ! -name '*.sqlite*' -exec cat {} +");
    for (const auto* command : {"logs", "show", "show --json", "report --format markdown",
                                "report --format junit", "report --format html"})
      text += heddle(command).log();
    return text;
  }

  std::string stored_log() const {
    return shell("cat ../home/.local/state/heddle/runs/*/*/job-1.log 2>/dev/null || true");
  }
};

TEST_F(Masking, HoldsThroughColoursInEveryOutput) {
  const auto outcome = run(R"sh(
coloured=$(echo "url https://me:$S@host" | grep --color=always tok_)
echo "$coloured"; echo "::error title=$coloured::$coloured"; echo "::group::$coloured"
echo "$coloured" >> "$GITHUB_STEP_SUMMARY"; echo "a.c:1:1: error: $coloured"
echo "$S" | iconv -t UTF-16LE | head -c -2; echo; false)sh");
  EXPECT_THAT(outcome.out, HasSubstr("url https://me:***@host"));
  EXPECT_THAT(outcome.log() + everything(), Not(HasSubstr(kWalnut.substr(4))));
}

TEST_F(Masking, HoldsThroughWrappedEncodingsAndDumps) {
  // Among zero bytes, the only other characters of an encoding are the secret's.
  write("dump.sh", R"sh(
for before in 0 5 11 15 40 44 49 53; do
  data() { head -c $before /dev/zero; printf %s "$S"; head -c 20 /dev/zero; }
  for dump in base64 'base64 -w64' 'basenc --base64url' 'basenc --base16' 'od -Ax -tx1z' \
      'od -An -tx1' 'od -c' 'od -x' 'fold -bw16'; do
    data | $dump | tr -d '\0'; echo
  done
done)sh");
  ASSERT_EQ(run("bash dump.sh").code, 0);
  const auto log = stored_log();
  for (const auto& line : words(log, "\n")) {
    if (line.starts_with("Checked out")) continue;
    auto rest = line.substr(line.starts_with("000") ? line.find(' ') + 1 : 0);
    if (line.starts_with("000") && !contains(line, " ")) continue;  // a dump's last offset
    std::erase_if(rest, [](char c) { return contains("A0*=.<>\\ ", {&c, 1}); });
    EXPECT_LE(rest.size(), 4U) << line;
  }
  EXPECT_GE(split(replace_all(log, "***", "\x01"), '\x01').size(), 8U * 9U);
}

TEST_F(Masking, AnAddedMaskCoversWhatFollowsOnTheOtherPipe) {
  const auto outcome = run(R"sh(
for n in $(seq 300); do
  echo "::add-mask::leak-$n-a" >&2; echo "leak-$n-a"
  echo "::add-mask::leak-$n-b"; echo "leak-$n-b" >&2
done)sh");
  EXPECT_EQ(outcome.code, 0);
  EXPECT_THAT(outcome.log(), AllOf(HasSubstr("***"), Not(HasSubstr("leak-"))));
}

TEST_F(Masking, AnAddedMaskCoversWhatTheSupervisorPrints) {
  write_steps(R"(
- id: a
  run: v=walnut-$((6*7))-x; echo "::add-mask::$v"; echo "v=$v" >> $GITHUB_OUTPUT
- {uses: actions/checkout@v4, name: 'Get ${{ steps.a.outputs.v }}', with: {ref: '${{ steps.a.outputs.v }}'}})");
  commit();
  shell("git branch walnut-42-x");
  const auto outcome = heddle("run");
  EXPECT_EQ(outcome.code, 0) << outcome.log();
  EXPECT_THAT(outcome.log() + everything(),
              AllOf(HasSubstr("Checked out"), Not(HasSubstr("walnut-42-x"))));
}

class MaskingOfServices : public MachineRig {};

TEST_F(MaskingOfServices, WhatAServicePrintsKnowsSecretsAndAddedMasks) {
  start_podman();
  if (IsSkipped()) return;
  write_workflow(R"yaml(on: push
jobs:
  test:
    runs-on: ubuntu-latest
    services:
      db:
        image: localhost/busybox
        env: {S: '${{ secrets.S }}'}
        command: sh -c 'echo "login $S walnut-$((6*7))-x"; exec sleep 99'
        options: --health-cmd true --health-interval 1s --stop-signal KILL
    steps:
      - run: echo "::add-mask::walnut-$((6*7))-x"; false
)yaml");
  const auto outcome = run(cat("-s S=", kWalnut));
  EXPECT_THAT(outcome.log() + heddle("logs").out,
              AllOf(HasSubstr("login *** ***"), Not(HasSubstr("walnut-42-x")),
                    Not(HasSubstr(std::string(kWalnut)))));
}

TEST_F(Masking, ASecretThatAHostIsNotGivenIsMaskedInWhatComesBack) {
  write("../far/found", kWalnut);
  write("../bin/ssh", cat("#!/bin/bash\ncd ", shell_quote(path("../far")),
                          "\nHOME=$PWD exec sh -c \"${@: -1}\" < <(exec tee -a sent)\n"));
  write("../home/.config/heddle/config.yml",
        "hosts: {lab: {ssh: lab, labels: [lab], isolation: none}}\n");
  write_workflow(R"(on: push
jobs:
  test:
    runs-on: lab
    outputs: {found: '${{ steps.a.outputs.found }}'}
    steps:
      - id: a
        run: |
          v=$(cat ~/found); echo "found $v"; echo "::warning::$v"; echo "a.c:1:1: error: $v"
          echo "found=$v" >> $GITHUB_OUTPUT; printf '[       OK ] A.%s (1 ms)\n' $v $v$v
)");
  commit();
  const auto outcome = heddle(cat("run -s S=", kWalnut));
  EXPECT_EQ(outcome.code, 0) << outcome.log();
  EXPECT_THAT(outcome.out, AllOf(HasSubstr("found ***"), HasSubstr("2 passed"),
                                 HasSubstr("the output \"found\" is dropped")));
  EXPECT_THAT(outcome.log() + everything(), Not(HasSubstr(kWalnut)));
  EXPECT_EQ(shell(cat("grep -ac ", kWalnut, " ../far/sent || true")).substr(0, 1), "0");
}

TEST_F(Masking, NoSecretBlindsAReaderOrAGate) {
  write(".github/heddle.yml", "jobs: {test: {fail-on: [test, sanitizer], results: out.log}}");
  write("matcher.json", R"({"problemMatcher": [{"owner": "x", "pattern": [
    {"regexp": "^lint (error) at (\\d+): (.*)$", "severity": 1, "line": 2, "message": 3}]}]})");
  for (const auto* secret : {"1", "a", "error", "FAILED", "AddressSanitizer", "s"}) {
    const auto outcome = run(R"sh(
echo ::add-matcher::matcher.json; echo 'lint error at 11: bad'
echo '[       OK ] Sum.Case1 (1 ms)'; echo '[  FAILED  ] Sum.Case11 (1 ms)'
echo '==1==ERROR: AddressSanitizer: heap-buffer-overflow on address 0x1' > out.log
echo 'main.c:1:1: error: expected a type'
printf '| model | backend | test | t/s |\n| m | CPU | pp1 | 11.5 |\n| m | CPU | pp11 | 21 |\n')sh",
                             secret);
    EXPECT_EQ(outcome.code, 1) << secret;
    const auto job = heddle("show --json").json()["jobs"].array().at(0);
    Strings read;
    for (const auto& each : job["tests"]["cases"].array()) read.push_back(each["status"].string());
    for (const auto& each : job["findings"].array())
      read.push_back(cat(each["tool"].string(), ' ', each["kind"].string(), ' ',
                         each["level"].string(), ' ', each["line"].to_string()));
    for (const auto& each : job["benchmarks"].array()) {
      // The names that the secret before gave are missing.
      if (each["verdict"].string() != "missing")
        read.push_back(cat(each["value"].to_string(), ' ', each["unit"].string()));
    }
    EXPECT_THAT(read, testing::UnorderedElementsAre(
                          "passed", "failed", "x error error 11", "compiler error error 1",
                          "asan heap-buffer-overflow error 0", "11.5 tokens/s", "21 tokens/s"))
        << secret;
    for (const auto& each : job["findings"].array())
      EXPECT_THAT(each["message"].string(), Not(HasSubstr(secret)));
  }
}

TEST_F(Masking, ReadersKeepNoPieceOfASecretThatTheyCutOrSplit) {
  write("matcher.json", R"json({"problemMatcher": [{"owner": "x", "pattern": [
    {"regexp": "^lint tok_(.{6})", "message": 1}]}]})json");
  run(R"sh(
echo ::add-matcher::matcher.json; echo "lint $S"
printf 'a.c:1:1: error: %0980d%s\n' 0 "$S"
echo "[  FAILED  ] Sum.$S (1 ms)")sh",
      "tok_9fA3kQ7zLm2X, where w8Rt5Vb1");
  EXPECT_THAT(everything(),
              AllOf(HasSubstr("Sum.***"), HasSubstr("000***..."), Not(HasSubstr("9fA3kQ"))));
}

TEST_F(Masking, AnUnfinishedLineIsShownButNotTheStartOfASecretOrACommand) {
  write_steps(R"(
- run: |
    printf 'Compiling... tok_9f'; printf '::add-mask::bir' >&2
    until [ -e "$TRACE.go" ]; do sleep 0.05; done
    echo 'ch-42' >&2; echo 'A3kQ7zLm2Xw8Rt5Vb1 birch-42 done')");
  commit();
  const auto pid = start(cat("run -P ubuntu-latest=-self-hosted -s S=", kWalnut));
  EXPECT_TRUE(eventually([&] { return contains(stored_log(), "Compiling..."); }));
  EXPECT_THAT(stored_log(), AllOf(Not(HasSubstr("tok_")), Not(HasSubstr("bir"))));
  write_file(environment["TRACE"] + ".go", "");
  EXPECT_EQ(finish(pid).code, 0);
  EXPECT_THAT(stored_log(), HasSubstr("Compiling... *** *** done"));
}

TEST_F(Masking, HoldsForWhatPytestLeavesOfALongValue) {
  write("test_a.py", "import os\ndef test_key(): key = os.environ['S']; assert not (key == key)\n");
  const auto outcome =
      run("PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 pytest", cat(kWalnut, "-", "Yc4Nd6Pe0Hs3Ju7Gw"));
  EXPECT_THAT(outcome.log() + everything(),
              AllOf(HasSubstr("'***...***'"), Not(HasSubstr("9fA3kQ")), Not(HasSubstr("s3Ju7Gw"))));
}

}  // namespace
}  // namespace heddle::test
