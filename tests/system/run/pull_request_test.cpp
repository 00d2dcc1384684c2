// A pull request is tested as its merge into the base.

#include "rigs/source_project.h"

namespace heddle::test {
namespace {

using testing::AllOf;

class PullRequest : public SourceProject {
 protected:
  /// Leaves the branch "topic" checked out. It and main each have a commit that the other lacks.
  void diverge(const std::string& on_topic = "echo topic > topic",
               const std::string& on_main = "echo base > base") const {
    shell("seq 20 > shared");
    commit();
    shell(cat("git branch topic; ", on_main, "; git add -A; git commit -qm base; ",
              "git switch -q topic; ", on_topic, "; git add -A; git commit -qm topic"));
  }

  /// Makes git behave as one before 2.38.
  void remove_merge_tree() const {
    write("../bin/git", cat("#!/bin/sh\ncase \" $* \" in *' merge-tree '*) exit 129 ;; esac\nexec ",
                            shell("command -v git"), " \"$@\"\n"));
  }
};

TEST_F(PullRequest, FailsIfOnlyTheMergeIsBroken) {
  write_checkout("", ". ./library.sh; for test in t_*.sh; do . ./$test; done");
  shell("echo 'old() { :; }' > library.sh; echo old > t_a.sh");
  diverge("echo old > t_b.sh", "echo 'new() { :; }' > library.sh; echo new > t_a.sh");
  const auto outcome = heddle("run pull_request");
  EXPECT_EQ(outcome.code, 1);
  EXPECT_THAT(outcome.out, HasSubstr("jobs test the merge into main"));
  EXPECT_THAT(outcome.out, Not(HasSubstr("uncommitted")));
  EXPECT_EQ(heddle("run pull_request --no-merge").code, 0);
  EXPECT_EQ(heddle("run push").code, 0);
}

TEST_F(PullRequest, HasBothParentsAndTheUncommittedChanges) {
  write_checkout("fetch-depth: 2",
                 "cat base topic; git rev-parse HEAD^1; test $(git rev-parse HEAD) = $GITHUB_SHA; "
                 "test $(git rev-parse HEAD^2) = ${{ github.event.pull_request.head.sha }}; "
                 "echo ${{ github.event.pull_request.commits }} $GITHUB_SHA");
  diverge();
  const auto base = shell("git rev-parse main");
  const auto clean = trace_of("run pull_request");
  EXPECT_THAT(clean, ElementsAre("base", "topic", base, testing::StartsWith("1 ")));
  EXPECT_EQ(trace_of("run pull_request"), clean);
  write("topic", "edited\n");
  const auto before = fingerprint();
  EXPECT_THAT(trace_of("run pull_request"),
              ElementsAre("base", "edited", base, testing::StartsWith("2 ")));
  EXPECT_EQ(fingerprint(), before);
}

TEST_F(PullRequest, ACheckoutCanAskForTheHead) {
  diverge();
  for (const char* ref : {"'${{ github.event.pull_request.head.sha }}'", "'${{ github.head_ref }}'",
                          "refs/pull/1/head"}) {
    write_checkout(cat("ref: ", ref), "ls | xargs");
    EXPECT_THAT(trace_of("run pull_request"), ElementsAre("shared topic")) << ref;
  }
  write_checkout("ref: '${{ github.ref }}'", "ls | xargs");
  EXPECT_THAT(trace_of("run pull_request"), ElementsAre("base shared topic"));
}

TEST_F(PullRequest, AConflictRunsNothingWhateverTheUsersMergeSettingsSay) {
  write_checkout("", "cat shared");
  write(".gitattributes", "shared merge=union\n");
  diverge("echo mine > shared", "echo theirs > shared");
  shell("git config --global merge.default union");
  for (const bool is_old : {false, true}) {
    if (is_old) remove_merge_tree();
    for (const char* command : {"run pull_request", "plan pull_request"}) {
      const auto outcome = heddle(command);
      EXPECT_EQ(outcome.code, 2);
      EXPECT_THAT(outcome.err,
                  AllOf(HasSubstr("conflicts with main in shared"), HasSubstr("--no-merge")));
    }
  }
  EXPECT_THAT(trace(), IsEmpty());
  EXPECT_THAT(trace_of("run pull_request --no-merge"), ElementsAre("mine"));
}

TEST_F(PullRequest, AConflictThatIsResolvedButNotYetCommittedIsNone) {
  write_checkout("", "cat shared");
  diverge("echo mine > shared", "echo theirs > shared");
  shell("! git merge -q main; echo both > shared");
  EXPECT_EQ(heddle("run pull_request").code, 2);
  shell("git add shared");
  EXPECT_THAT(trace_of("run pull_request"), ElementsAre("both"));
}

TEST_F(PullRequest, AnOldGitMakesTheSameMerge) {
  write_checkout("", "head -n 1 renamed; tail -n 1 renamed; echo $GITHUB_SHA");
  diverge("sed -i 1d shared", "git mv shared renamed; echo 21 >> renamed");
  const auto merged = trace_of("run pull_request");
  EXPECT_THAT(merged, ElementsAre("2", "21", testing::_));
  remove_merge_tree();
  EXPECT_EQ(trace_of("run pull_request"), merged);
}

TEST_F(PullRequest, TheWorkflowsAndSettingsAreThoseOfTheMerge) {
  const auto workflow = [](const std::string& job) {
    return cat("on: pull_request\njobs: {", job, ": {runs-on: ubuntu-latest, steps: [{run: echo ",
               job, " >> \"$TRACE\"}, {name: Slow, run: echo slow >> \"$TRACE\"}]}}\n");
  };
  write_workflow(workflow("old"));
  write("../new.yml", workflow("new"));
  diverge("echo topic > topic",
          "cp ../new.yml .github/workflows/main.yml; "
          "echo 'jobs: {new: {skip-steps: [Slow]}}' > .github/heddle.yml");
  EXPECT_THAT(trace_of("run pull_request"), ElementsAre("new"));
  EXPECT_THAT(trace_of("run pull_request -W .github/workflows/main.yml"), ElementsAre("new"));
  EXPECT_THAT(heddle("plan pull_request").out,
              AllOf(HasSubstr("\n.github/workflows/main.yml"), HasSubstr("new")));
  EXPECT_THAT(trace_of("run pull_request --no-merge"), ElementsAre("old", "slow"));
  write(".github/workflows/own.yml", workflow("ignored"));
  shell("echo own.yml >> .git/info/exclude");
  EXPECT_THAT(trace_of("run pull_request -j ignored"), ElementsAre("ignored", "slow"));
}

TEST_F(PullRequest, AJobThatIsNamedWithoutItsEventGetsTheMergeToo) {
  write_checkout("", "ls | xargs");
  shell("sed -i 's/push, //' .github/workflows/main.yml");
  diverge();
  EXPECT_THAT(trace_of("run -j test"), ElementsAre("base shared topic"));
}

TEST_F(PullRequest, ResumeMergesAgainAndAShellIsInTheMerge) {
  write_checkout("", "cat base; test -e mended");
  diverge();
  EXPECT_EQ(heddle("run pull_request").code, 1);
  EXPECT_EQ(heddle("shell <<< 'cat base'").out, "base\n");
  write("mended", "");
  EXPECT_THAT(trace_of("resume"), ElementsAre("base"));
}

TEST_F(PullRequest, BindNeedsABranchThatContainsTheBase) {
  write_checkout("", "git cat-file -t $GITHUB_SHA");
  diverge();
  const auto outcome = heddle("run pull_request --bind");
  EXPECT_EQ(outcome.code, 2);
  EXPECT_THAT(outcome.err, HasSubstr("--no-merge"));
  shell("git merge -q --no-edit main");
  EXPECT_THAT(trace_of("run pull_request --bind"), ElementsAre("commit"));
}

TEST_F(PullRequest, ABaseThatIsMissingOrUnrelatedRunsNothing) {
  write_checkout("", "echo ran");
  diverge();
  shell("git branch other $(git commit-tree -m other 'HEAD^{tree}')");
  for (const char* base : {"mian", "other"}) {
    const auto outcome = heddle(cat("run pull_request --base ", base));
    EXPECT_EQ(outcome.code, 2);
    EXPECT_THAT(outcome.err, AllOf(HasSubstr(base), HasSubstr("--no-merge")));
  }
  EXPECT_THAT(trace(), IsEmpty());
}

}  // namespace
}  // namespace heddle::test
