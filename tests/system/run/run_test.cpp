#include <sys/resource.h>

#include "history/journal.h"
#include "rigs/journal_records.h"
#include "rigs/paths.h"
#include "rigs/project.h"

namespace heddle::test {
namespace {

class Running : public testing::Test {
 protected:
  Project project;
};

TEST_F(Running, TheSummaryShowsTheFailedStepItsPlaceAndItsLastLines) {
  project.write_steps(
      "\n- run: echo unrelated\n- name: Test kernels\n  run: seq 30; exit 3\n- if: always()\n  "
      "run: echo afterwards");
  const auto outcome = project.heddle("run");
  EXPECT_EQ(outcome.code, 1);
  const auto summary = outcome.out.substr(outcome.out.find("Run 1: failure"));
  EXPECT_THAT(summary, testing::ContainsRegex("failure +test +[0-9.]+m?s\n"));
  EXPECT_THAT(
      summary,
      HasSubstr(".github/workflows/main.yml:7: step \"Test kernels\": exit code 3\n      | 21\n"));
  EXPECT_THAT(summary, HasSubstr("| 30\n      workspace: "));
  EXPECT_THAT(outcome.out, AllOf(HasSubstr("[test] unrelated\n"), Not(HasSubstr("\x1b"))));
}

TEST_F(Running, TheJournalHasTheWholeRunAndNoSecret) {
  project.write_steps(R"(
- name: Use ${{ secrets.KEY }}
  run: |
    echo "::error title=${{ secrets.KEY }}::${{ secrets.KEY }}"
    echo "result ${{ secrets.KEY }}" | tee "$GITHUB_STEP_SUMMARY"
    grep -c 'walnut-773[1]' /proc/$PPID/cmdline /proc/$(awk '{print $4}' /proc/$PPID/stat)/cmdline -h >> "$TRACE" || true
    stat -f -c %T "$0" >> "$TRACE"
    exit 1)");
  EXPECT_EQ(project.heddle("run -s KEY=walnut-7731").code, 1);
  EXPECT_THAT(project.trace(), ElementsAre("0", "0", "tmpfs"));
  EXPECT_EQ(project.shell("grep -rl walnut-7731 ../home ../out ../err || true"), "");

  Strings types;
  for (const auto& record :
       journal_records(project.shell("echo \"$HOME\"/.local/state/heddle/runs/*/1"))) {
    std::visit([&]<typename Fact>(const Fact&) { types.emplace_back(Fact::kType); }, record.fact);
    if (const auto* summary = std::get_if<protocol::StepSummary>(&record.fact)) {
      EXPECT_EQ(summary->markdown, "result ***\n");
    }
  }
  EXPECT_EQ(join(types, " "),
            "run-started job-added job-started step-started annotation step-summary "
            "step-surroundings step-finished "
            "job-finished job-concluded run-finished");
}

TEST_F(Running, ASecretFromTheEnvironmentIsNotInherited) {
  project.write_steps(
      "\n- run: echo \"[$TOKEN] [$OTHER] ${{ secrets.TOKEN }} ${{ secrets.NAMED }}\" >> "
      "\"$TRACE\"");
  project.write("../home/.config/heddle/config.yml", "secrets:\n  NAMED: {env: OTHER}\n");
  overlay(project.environment, {{"TOKEN", "larch"}, {"OTHER", "alder"}});
  EXPECT_EQ(project.heddle("run -s TOKEN").code, 0);
  EXPECT_THAT(project.trace(), ElementsAre("[] [] larch alder"));
}

TEST_F(Running, AHugeLinePassesInLittleMemoryWithItsSecretsMasked) {
  project.write_steps("\n- run: perl -e 'print \"x\" x 99991, \"walnut-7731\" for 1..1000'");
  EXPECT_EQ(
      project.shell(
          R"("$HEDDLE" run -s KEY=walnut-7731 | tail -n +3 | tr -d x | head -n 1 | tr -d '*\n'; echo)"),
      "[test]");
  // The sanitized program keeps freed memory in quarantine, so its size says nothing.
  if (!get_variable("HEDDLE_TEST_PROGRAM").empty()) return;
  rusage usage{};
  ::getrusage(RUSAGE_CHILDREN, &usage);
  EXPECT_LT(usage.ru_maxrss, 64 * 1024);
}

TEST_F(Running, RunsAtTheSameTimeShareNoNumberOrWorkspace) {
  project.write_steps(R"yaml(
- run: |
    echo "$GITHUB_RUN_NUMBER $(basename "$(dirname "$RUNNER_TEMP")")" >> "$TRACE"
    until [ "$(wc -l < "$TRACE")" = 3 ]; do sleep 0.02; done)yaml");
  project.shell("rm -r .git");  // so that they also make the snapshot store at the same time
  project.shell(R"(for _ in 1 2 3; do "$HEDDLE" run --concurrent-jobs 3 & done; wait)");
  EXPECT_EQ(project.shell(R"(for n in 1 2; do cut -d' ' -f$n "$TRACE" | sort | xargs; done)"),
            "1 2 3\n0 1 2");
}

TEST_F(Running, PowerShellStopsOnErrorsAndPassesExitCodesOn) {
  auto pwsh = get_variable("HEDDLE_TEST_PWSH");
  if (pwsh.empty()) pwsh = find_program("pwsh", get_variable("PATH"));
  if (pwsh.empty()) GTEST_SKIP() << "skipped: there is no pwsh, and no conda to get it with";
  project.environment["PATH"] += ':' + parent_path(pwsh);
  overlay(project.environment, {{"DOTNET_ROOT", resolve_path(pwsh, "../../lib/dotnet")},
                                {"POWERSHELL_TELEMETRY_OPTOUT", "1"},
                                {"POWERSHELL_UPDATECHECK", "Off"}});
  project.write_steps(R"yaml(
- {id: sum, shell: pwsh, run: '"value=$(6 * 7)" >> $env:GITHUB_OUTPUT'}
- {id: native, shell: pwsh, continue-on-error: true, run: sh -c 'exit 5'}
- {id: cmdlet, shell: pwsh, continue-on-error: true, run: 'Get-Item no; "went on" >> $env:TRACE'}
- run: >
    echo ${{ steps.sum.outputs.value }} ${{ steps.native.outcome }}
    ${{ steps.cmdlet.outcome }} >> "$TRACE")yaml");
  const auto outcome = project.heddle("run");
  EXPECT_THAT(project.trace(), ElementsAre("42 failure failure")) << outcome.log();
}

TEST_F(Running, BadFlagsAreNamedAndNothingRuns) {
  project.write_steps("\n- run: echo ran >> \"$TRACE\"");
  project.write("twice.json", R"({"a": 1, "a": 2})");
  project.write("merged.json", "{\n<<<<<<< HEAD\n");
  project.write("bad.json", "{\n  \"ref\": main\n}");
  for (const auto& [arguments, expected] : std::vector<std::pair<std::string, std::string>>{
           {"run --secert A=1", R"(did you mean "--secret"?)"},
           {"run pul_request", R"(did you mean "pull_request"?)"},
           {"rnu", R"(did you mean "run"?)"},
           {"run -j tset", R"(did you mean "test"?)"},
           {"run -e bad.json", "bad.json:2:10: expected a JSON value"},
           {"run -e twice.json", "twice.json:1:10: the key \"a\" is a duplicate"},
           {"run -e merged.json", "merged.json:2:1: this is a merge conflict marker"},
           {"run -e missing.json", "cannot open missing.json"},
           {"run -W mian.yml", R"(did you mean "main.yml"?)"},
           {"run -C missing", "No such file"},
           {"run -P ubuntu-latest", "expected LABEL=IMAGE"},
           {"run --matrix a=b", "expected KEY:VALUE"},
           {"run --matrix a:b", "no matrix has the key"},
           {"run --local-repository a/b=.", "expected OWNER/REPO@REF=FOLDER"},
           {"run -s UNSET_NAME", "no such variable is set"},
           {"run --input a=1", "name the event workflow_dispatch"},
           {"run --concurrent-jobs many", "expected a whole number"},
           {"run --env-file missing", "cannot open"},
           {"run --draft", "name the event pull_request"},
           {"run -j", "--job"}}) {
    const auto outcome = project.heddle(arguments);
    EXPECT_EQ(outcome.code, 2) << arguments;
    EXPECT_THAT(outcome.err, HasSubstr(expected));
  }
  EXPECT_THAT(project.trace(), IsEmpty());
  EXPECT_FALSE(exists(project.path("../home/.local")));
}

TEST_F(Running, TakesActsCommandLine) {
  project.write_steps("\n- run: echo '${{ vars.LIST }}' >> \"$TRACE\"");
  const auto outcome = project.heddle(
      "push --pull=false --container-architecture linux/amd64 -P ubuntu-latest=-self-hosted --var "
      "'LIST=[a, b]'");
  EXPECT_EQ(outcome.code, 0);
  EXPECT_THAT(words(outcome.err, "\n"),
              ElementsAre(HasSubstr("--pull has no effect: "),
                          HasSubstr("--container-architecture has no effect: ")));
  EXPECT_THAT(project.heddle("-l").out, testing::ContainsRegex("0 +test +test .*main.yml +push"));
  EXPECT_EQ(project.heddle("-n").code, 0);
  EXPECT_THAT(project.trace(), ElementsAre("[a, b]"));
}

TEST_F(Running, EvalSeesTheWorkingTree) {
  project.commit();
  EXPECT_EQ(project.heddle("eval '${{ github.repository }}'").out, "\"example/project\"\n");
  EXPECT_THAT(project.heddle("eval '1 + 2'").err,
              HasSubstr("expressions have no arithmetic\n  1 + 2\n    ^\n"));
}

}  // namespace
}  // namespace heddle::test
