// What a run takes the working tree for, whatever git has been told about it.

#include "rigs/source_project.h"

namespace heddle::test {
namespace {

using WorkingTree = SourceProject;

TEST_F(WorkingTree, ADetachedHeadIsTheDefaultBranchOnlyAtItsCommit) {
  write_checkout("", "echo $GITHUB_REF");
  commit();
  commit();
  shell("git switch -q --detach");
  EXPECT_THAT(trace_of("run"), ElementsAre("refs/heads/main"));
  shell("git switch -q --detach main^");
  EXPECT_THAT(trace_of("run"), ElementsAre("refs/heads/detached"));
  shell("git switch -qc side; git commit -q --allow-empty -m side; git switch -q --detach");
  EXPECT_THAT(trace_of("run"), ElementsAre("refs/heads/side"));
  shell("git branch -qD side main");
  EXPECT_THAT(trace_of("run"), ElementsAre("refs/heads/detached"));
  shell("git update-ref refs/remotes/origin/main HEAD");
  EXPECT_THAT(trace_of("run"), ElementsAre("refs/heads/main"));
}

TEST_F(WorkingTree, EditsThatGitIsToldToOverlookAreTested) {
  write_checkout("", "cat assumed skipped unwatched; ls | xargs; test -x script");
  shell("git config core.ignoreStat true; echo old > unwatched; git add unwatched");
  shell("git config --unset core.ignoreStat; echo old | tee assumed skipped gone lost script");
  commit();
  write("../bin/monitor", "#!/bin/sh\necho monitor >> \"$TRACE\"; printf 'token\\0'\n");
  shell(R"(
    git update-index --assume-unchanged assumed gone; git update-index --skip-worktree skipped lost
    for setting in core.ignoreStat=true core.fileMode=false core.fsmonitor=monitor \
        status.showUntrackedFiles=no core.ignoreCase=true; do
      git config "${setting%=*}" "${setting#*=}"
    done
    echo new | tee assumed skipped unwatched Script; rm gone lost; chmod +x script)");
  const auto before = fingerprint();
  EXPECT_THAT(trace_of("run"),
              ElementsAre("new", "new", "new", "Script assumed script skipped unwatched"));
  EXPECT_EQ(fingerprint(), before);
}

TEST_F(WorkingTree, AFlaggedFileThatIsUnchangedLeavesTheTreeClean) {
  write_checkout("", "echo $GITHUB_SHA");
  shell("echo old | tee assumed skipped");
  commit();
  shell("git update-index --assume-unchanged assumed; git update-index --skip-worktree skipped");
  EXPECT_THAT(trace_of("run"), ElementsAre(shell("git rev-parse HEAD")));
}

TEST_F(WorkingTree, OverlookedEditsInASubmoduleAreTested) {
  write_checkout("submodules: true", "cat part/file");
  shell(R"(
    git init -q ../part; (cd ../part; echo old > file; git add .; git commit -qm first)
    git submodule -q add "$PWD/../part" part; git config -f .gitmodules submodule.part.ignore all
    git add -A; git commit -qm part; git config diff.ignoreSubmodules all
    git -C part update-index --assume-unchanged file; echo new > part/file)");
  EXPECT_THAT(trace_of("run"), ElementsAre("new"));
}

TEST_F(WorkingTree, WhatASparseCheckoutLeavesOutIsNotDeleted) {
  write_checkout("", "cat in/file out/file out/staged");
  shell("mkdir in out; echo old | tee in/file out/file out/staged");
  commit();
  shell(R"(
    git switch -qc other; echo staged > out/staged; git commit -qam other; git switch -q main
    git sparse-checkout set --cone in; git cherry-pick -n other; echo new > in/file
    test ! -e .github -a ! -e out/file)");
  const auto before = fingerprint();
  EXPECT_THAT(trace_of("run"), ElementsAre("new", "old", "staged"));
  EXPECT_EQ(fingerprint(), before);
}

}  // namespace
}  // namespace heddle::test
