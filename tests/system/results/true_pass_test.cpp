// A run that exits with 0 has run what was asked for, under every gate, as it is defined now.

#include "rigs/gpu_project.h"

namespace heddle::test {
namespace {

using testing::AllOf;

class TruePass : public testing::Test, public GpuProject {
 protected:
  /// Returns the output.
  std::string expect_exit(const std::string& arguments, int code) const {
    write("../trace", "");
    const auto outcome = heddle(arguments);
    EXPECT_EQ(outcome.code, code) << arguments << ":\n" << outcome.log();
    return outcome.log();
  }

  void write_called(std::string_view name, std::string_view jobs) const {
    write(cat(".github/workflows/", name), cat("on: workflow_call\njobs:\n", jobs));
  }
};

TEST_F(TruePass, ANamedJobThatDidNotSucceedGivesAnotherCodeThanZero) {
  write_called("called.yml", "  inner: {if: false, runs-on: x, steps: [run: 'true']}\n");
  write_workflow(R"yaml(on: push
jobs:
  fine: {runs-on: x, steps: [run: 'true']}
  release: {if: github.ref == 'refs/heads/release', runs-on: x, steps: [run: 'true']}
  after: {needs: release, runs-on: x, steps: [run: 'true']}
  tolerated: {continue-on-error: true, runs-on: x, steps: [run: 'false']}
  later: {needs: tolerated, runs-on: x, steps: [run: 'true']}
  call: {uses: ./.github/workflows/called.yml}
)yaml");
  write(".github/workflows/pull.yml",
        "on: pull_request\njobs: {pull: {runs-on: x, steps: [run: 'true']}}\n");
  expect_exit("run", 0);
  expect_exit("run -j fine -j later", 0);
  EXPECT_THAT(expect_exit("run -j RELEASE", 3), HasSubstr("\"RELEASE\", which was skipped"));
  expect_exit("run -j after", 3);
  expect_exit("run -j call", 3);
  expect_exit("run push -j pull", 3);
  EXPECT_THAT(expect_exit("run push -j fine -j pull", 3),
              HasSubstr("\"pull\", which is in no workflow that the event triggers"));
  EXPECT_THAT(expect_exit("run -j tolerated", 1), HasSubstr("\"tolerated\", which failed"));
  EXPECT_EQ(heddle("runs --json").json().array()[0]["conclusion"].string(), "failure");
  expect_exit("resume", 1);
}

TEST_F(TruePass, EachMatrixValueMustFitALegOfASelectedJob) {
  write_workflow(R"yaml(on: push
jobs:
  lint: {runs-on: x, steps: [run: 'true']}
  test:
    strategy: {matrix: {arch: [80, 90], cc: [gcc, clang], exclude: [{arch: 80, cc: clang}]}}
    runs-on: x
    steps: [run: 'true']
  never: {if: false, strategy: {matrix: {size: [big]}}, runs-on: x, steps: [run: 'true']}
)yaml");
  write(".github/workflows/pull.yml", R"yaml(on: pull_request
jobs: {pull: {strategy: {matrix: {arch: [70]}}, runs-on: x, steps: [run: 'true']}}
)yaml");
  expect_exit("run --matrix arch:90 --matrix cc:clang", 0);
  EXPECT_THAT(expect_exit("run --matrix arch:90 --matrix arch:91", 2),
              HasSubstr("no leg has \"91\" for \"arch\"; its values: 80, 90"));
  EXPECT_THAT(expect_exit("run --matrix arch:80 --matrix cc:clang", 2), HasSubstr("together with"));
  expect_exit("run -j lint --matrix arch:90", 2);
  expect_exit("run --matrix arch:70", 2);
  EXPECT_THAT(expect_exit("run --matrix size:big", 3), HasSubstr("was skipped"));
}

TEST_F(TruePass, AMatrixValueMustAlsoFitAComputedMatrix) {
  write_workflow(R"yaml(on: push
jobs:
  list: {runs-on: x, outputs: {archs: '[80, 90]'}, steps: [run: 'true']}
  test:
    needs: list
    strategy: {matrix: {arch: "${{ fromJSON(needs.list.outputs.archs) }}"}}
    runs-on: x
    steps: [run: 'echo ${{ matrix.arch }} >> "$TRACE"']
  never: {if: false, strategy: {matrix: {size: [big]}}, runs-on: x, steps: [run: 'true']}
)yaml");
  expect_exit("run --matrix arch:90", 0);
  EXPECT_THAT(trace(), ElementsAre("90"));
  EXPECT_THAT(expect_exit("run --matrix arch:91", 1),
              HasSubstr("no leg has \"91\" for \"arch\"; its values: 80, 90"));
  EXPECT_THAT(expect_exit("run --matrix arhc:90", 1), HasSubstr("did you mean \"arch\"?"));
}

TEST_F(TruePass, AGateThatFitsNoJobMakesTheSettingsInvalid) {
  write_steps("\n- run: echo ran >> \"$TRACE\"");
  write(".github/heddle.yml", "jobs: {tests: {fail-on: [test]}}\n");
  for (const char* command : {"run", "plan", "check"}) {
    EXPECT_THAT(expect_exit(command, 2),
                AllOf(HasSubstr(".github/heddle.yml:1:8: error"), HasSubstr("mean \"test\"?")));
  }
  EXPECT_THAT(trace(), IsEmpty());
  write(".github/heddle.yml", "jobs: {'other.yml:test': {fail-on: [test]}}\n");
  expect_exit("run", 2);

  write(".github/workflows/other.yml", "on: push\njobs: {test: {runs-on: x, stepz: []}}\n");
  expect_exit("run -W .github/workflows/main.yml", 0);
  write(".github/workflows/other.yml", "on: push\njobs: {test: {runs-on: [\n");
  expect_exit("run -W .github/workflows/main.yml", 0);
}

TEST_F(TruePass, SettingsThatWouldBePassedOverAreAnError) {
  write_steps("\n- run: 'true'");
  shell("ln -s ../ci/moved.yml .github/heddle.yml");
  EXPECT_THAT(expect_exit("run", 2), HasSubstr("heddle.yml"));
  write("ci/moved.yml", "jobs: {}\n");
  write(".github/heddle.yaml", "jobs: {test: {fail-on: [test]}}\n");
  EXPECT_THAT(expect_exit("run", 2), HasSubstr("keep the settings in one"));
}

TEST_F(TruePass, TheSettingsOfACallingJobReachTheJobsThatItCalls) {
  write_called("inner.yml", R"yaml(  test:
    runs-on: x
    steps:
      - {name: Install, run: echo installed >> "$TRACE"}
      - run: printf '[ RUN      ] A.b\n[  FAILED  ] A.b (1 ms)\n'
)yaml");
  write_called("middle.yml", "  middle: {uses: ./.github/workflows/inner.yml}\n");
  write_workflow(R"yaml(on: push
jobs:
  gated: {uses: ./.github/workflows/middle.yml}
  free: {uses: ./.github/workflows/middle.yml}
)yaml");
  write(".github/heddle.yml", "jobs: {gated: {fail-on: [test], skip-steps: [Install]}}\n");
  EXPECT_THAT(expect_exit("check", 0), Not(HasSubstr("heddle.yml")));
  expect_exit("run -j free", 0);
  EXPECT_THAT(trace(), ElementsAre("installed"));
  expect_exit("run -j gated", 1);
  EXPECT_THAT(trace(), IsEmpty());
}

TEST_F(TruePass, ResumeRerunsShardsWhoseNumberChangedAlsoAfterASuccess) {
  write_workflow(R"yaml(on: push
jobs:
  test:
    strategy: {max-parallel: 1, matrix: {shard: [1, 2, 3]}}
    runs-on: x
    steps: [run: 'echo ${{ matrix.shard }}/${{ strategy.job-total }} >> "$TRACE"']
)yaml");
  commit();
  expect_exit("run", 0);
  EXPECT_THAT(expect_exit("resume", 0), HasSubstr("nothing to resume"));
  shell("sed -i 's/, 3]/]/' .github/workflows/main.yml");
  expect_exit("resume", 0);
  EXPECT_THAT(trace(), ElementsAre("1/2", "2/2"));
}

class ResumeOfAnEdit : public TruePass {
 protected:
  ResumeOfAnEdit() {
    write_workflow(R"yaml(on: push
env: {MODE: fast}
jobs:
  build:
    runs-on: x
    steps:
      - uses: actions/checkout@v4
      - uses: ./prepare
      - run: echo build >> "$TRACE"
  pack: {needs: build, runs-on: x, steps: [run: echo pack >> "$TRACE"]}
  broken: {runs-on: x, steps: [run: 'false']}
)yaml");
    write("prepare/action.yml", "runs: {using: composite, steps: [{run: echo one, shell: sh}]}\n");
    commit();
    expect_exit("run", 1);
  }

  /// The jobs that run again after that edit.
  Strings after(const std::string& script) const {
    shell(script);
    expect_exit("resume", 1);
    return trace();
  }
};

TEST_F(ResumeOfAnEdit, RerunsAJobWhoseDefinitionChangedAndThoseThatNeedIt) {
  const auto both = ElementsAre("build", "pack");
  EXPECT_THAT(after("sed -i 's/echo pack/true; echo pack/' .github/workflows/main.yml"),
              ElementsAre("pack"));
  EXPECT_THAT(after("sed -i 's/echo build/true; echo build/' .github/workflows/main.yml"), both);
  EXPECT_THAT(after("sed -i s/fast/exact/ .github/workflows/main.yml"), both);
  EXPECT_THAT(after("sed -i s/one/two/ prepare/action.yml"), both);
  EXPECT_THAT(after("echo 'jobs: {pack: {fail-on: [new]}}' > .github/heddle.yml"),
              ElementsAre("pack"));
}

TEST_F(ResumeOfAnEdit, NamesTheCommitThatAKeptJobRanOn) {
  const std::string first(trim(shell("git rev-parse HEAD")));
  EXPECT_THAT(after("sed -i '1i # a comment' .github/workflows/main.yml; git commit -qam edit"),
              IsEmpty());
  EXPECT_THAT(expect_exit("resume", 1),
              HasSubstr("kept from run 1, where it ran on " + first.substr(0, 7)));
  EXPECT_EQ(heddle("show --json").json()["jobs"].array()[0]["kept_commit"].string(), first);
}

TEST_F(ResumeOfAnEdit, AsksGitAboutAJournalThatHasNoDefinitions) {
  const std::string forget =
      R"(sed -i 's/,"definition":"[0-9a-f]*"//' ~/.local/state/heddle/runs/*/*/journal.jsonl; )";
  EXPECT_THAT(after(forget + "echo more > code; git add code; git commit -qm code"), IsEmpty());
  EXPECT_THAT(after(forget + "sed -i s/fast/exact/ .github/workflows/main.yml"),
              ElementsAre("build", "pack"));
}

}  // namespace
}  // namespace heddle::test
