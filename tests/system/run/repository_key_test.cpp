// Which folders share runs, baselines and caches, and what becomes of those that are stored by
// path.

#include <fcntl.h>
#include <sys/file.h>

#include "rigs/gpu_project.h"
#include "support/base/digest.h"
#include "support/os/files.h"

namespace heddle::test {
namespace {

using testing::AllOf;

class RepositoryKey : public testing::Test, public GpuProject {
 protected:
  RepositoryKey() { make_repository("project"); }

  static std::string fixture(std::string_view name) {
    return source_path(cat("tests/fixtures/state-by-path/", name));
  }
  void make_repository(std::string_view name) const {
    shell(cat("bash ", shell_quote(fixture("make-repository.sh")), ' ', name));
  }
  [[nodiscard]] Outcome run_in(std::string_view folder, int time = 100,
                               std::string_view cache = "main") const {
    return heddle(cat("run -C ", folder, " --env TIME=", time, " --var CACHE=", cache));
  }
  /// The numbers that `heddle runs` lists there, as "2 1".
  [[nodiscard]] std::string runs_in(std::string_view folder = ".") const {
    const auto outcome = heddle(cat("runs --json -C ", folder));
    EXPECT_EQ(outcome.code, 0) << outcome.err;
    const auto runs = outcome.json();
    Strings numbers;
    for (const auto& run : runs.array()) numbers.push_back(run["run"].to_string());
    return join(numbers, " ");
  }
  /// Replaces the repository by what `git clone ARGUMENTS` gives.
  void clone_again(const std::string& arguments) const {
    shell(cat("cd ..; rm -rf project; git clone -q ", arguments, " project"));
  }
  void publish_as(std::string_view name) const {
    shell(cat("git clone -q --bare . ../remotes/example/", name, ".git"));
  }
};

TEST_F(RepositoryKey, WorktreesShareRunsBaselinesAndCaches) {
  EXPECT_EQ(run_in(".").code, 0);
  shell("git worktree add -q ../linked -b topic");
  const auto outcome = run_in("../linked", 200);
  EXPECT_EQ(outcome.code, 1);
  EXPECT_THAT(outcome.out, AllOf(HasSubstr("hit=true"), HasSubstr("1 benchmark regression")));
  EXPECT_EQ(runs_in(), "2 1");
  EXPECT_THAT(heddle("show").out, HasSubstr("Run 1: success"));
  shell("git clone -q . ../copy");
  EXPECT_EQ(runs_in("../copy"), "");
}

TEST_F(RepositoryKey, EachWorktreeKeepsItsWorkspaceAndItsRunsAreRepeatedThere) {
  write_steps("\n- uses: actions/checkout@v4\n- run: 'echo is $(cat who); test -e mended'");
  commit();
  shell("git worktree add -q ../linked -b topic; echo main > who; echo linked > ../linked/who");
  EXPECT_EQ(heddle("run -C ../linked").code, 1);
  EXPECT_EQ(heddle("run").code, 1);
  EXPECT_THAT(heddle("shell 1 <<< 'echo in $(cat who)'").out, HasSubstr("in linked"));
  EXPECT_THAT(heddle("resume 1").log(),
              AllOf(HasSubstr("belongs to the worktree"), HasSubstr("is linked")));
  shell("git worktree remove --force ../linked");
  EXPECT_THAT(heddle("resume 1").out, HasSubstr("is main"));
}

TEST_F(RepositoryKey, TwoRepositoriesThatHaveUsedOneFolderShareNothing) {
  write(".github/workflows/leave.yml", R"yaml(on: push
jobs:
  leave:
    runs-on: ubuntu-latest
    steps:
      - run: for place in . "$RUNNER_TOOL_CACHE"; do ls "$place"; touch "$place/left-behind"; done
)yaml");
  const std::string run = "run --reuse --var CACHE=main --env TIME=";
  commit();
  EXPECT_EQ(heddle(run + "100").code, 0);
  EXPECT_THAT(heddle(run + "100").out, AllOf(HasSubstr("left-behind\n"), HasSubstr("hit=true")));
  shell("cp -a .git ../first.git");
  // Not even the remote tells these two apart.
  shell("rm -rf .git; git init -qb main; git remote add origin https://github.com/example/project");
  commit();
  const auto outcome = heddle(run + "900");
  EXPECT_EQ(outcome.code, 0);
  EXPECT_THAT(outcome.out, AllOf(HasSubstr("Run 1:"), HasSubstr("no baseline"),
                                 Not(HasSubstr("] left-behind\n")), Not(HasSubstr("hit=true"))));
  shell("rm -rf .git; mv ../first.git .git");
  EXPECT_EQ(runs_in(), "2 1");
}

TEST_F(RepositoryKey, ARepositoryStaysTheSameAsItGrowsChangesAndMoves) {
  shell("rm -rf .git");
  EXPECT_EQ(run_in(".").code, 0);
  for (const char* change :
       {"git init -qb main", "git add -A; git commit -qm first", "git commit -q --amend -m other",
        "git reflog expire --expire=now --all; git gc -q --prune=now",
        "git remote add origin https://github.com/example/project.git",
        "git checkout -q --orphan pages; git commit -qm pages",
        "git remote set-url origin git@github.com:acme/renamed.git", "git checkout -q main"}) {
    shell(change);
    EXPECT_EQ(runs_in(), "1") << change;
  }
  shell("cd ..; mv project moved; mkdir -p project/.github/workflows");
  EXPECT_EQ(runs_in(), "");
  EXPECT_EQ(runs_in("../moved"), "1");
}

TEST_F(RepositoryKey, ANewCloneInTheSameFolderKeepsTheHistoryUnlessItIsOfAFork) {
  EXPECT_EQ(run_in(".").code, 0);
  commit();
  publish_as("project");
  publish_as("fork");
  const std::string url = " https://github.com/example/project.git";
  shell(
      "git config --global --add url.\"file://$(dirname \"$PWD\")/remotes/example/\".insteadOf "
      "https://github.com/example/");
  clone_again("--depth 1" + url);
  EXPECT_EQ(shell("git rev-list --count HEAD"), "1");
  EXPECT_EQ(runs_in(), "1");
  shell("git fetch -q --unshallow");
  EXPECT_EQ(runs_in(), "1");
  clone_again("https://github.com/example/fork.git");
  EXPECT_EQ(runs_in(), "");
  clone_again(url);
  EXPECT_EQ(runs_in(), "1");
}

TEST_F(RepositoryKey, ACloneThatIsFilledWithAnUnrelatedRepositoryStartsAfresh) {
  EXPECT_EQ(run_in(".").code, 0);
  shell(R"sh(git remote set-url origin https://github.com/example/other.git
git checkout -q --orphan other; git commit -qm other; git branch -M main)sh");
  EXPECT_EQ(runs_in(), "");
}

TEST_F(RepositoryKey, APartialCloneIsNeitherWrittenNorMadeToFetch) {
  publish_as("project");
  commit();
  EXPECT_EQ(run_in(".").code, 0);
  shell(
      "git push -q origin HEAD:refs/hidden/later; git config --global uploadpack.allowFilter true");
  clone_again("--no-local --filter=blob:none https://github.com/example/project.git");
  const std::string listing = "find .git -printf '%p %T@\\n' | sort";
  const auto before = shell(listing);
  EXPECT_EQ(runs_in(), "1");
  EXPECT_EQ(shell(listing), before);
}

/// The state of the fixture, whose README says what it holds.
class StateByPath : public RepositoryKey {
 protected:
  StateByPath() {
    shell("git worktree add -q ../linked -b topic");
    for (const char* name : {"project", "linked"}) {
      const auto caches = path("../home/.cache/heddle/caches/v1/" + key_of(name));
      for (const auto& folder : {caches, runs_of(name)}) make_directories(parent_path(folder));
      copy_tree(fixture(name) + "/caches", caches);
      copy_tree(fixture(name) + "/runs", runs_of(name));
      for (const char* run : {"/1", "/2"}) {
        const auto journal = cat(runs_of(name), run, "/journal.jsonl");
        write_file(journal, replace_all(read_file(journal, kMebibyte), "/tmp/dev", path("..")));
      }
    }
  }

  [[nodiscard]] std::string key_of(const std::string& name) const {
    return folder_name_for(name, path("../" + name));
  }
  [[nodiscard]] std::string runs_of(const std::string& name) const {
    return path("../home/.local/state/heddle/runs/" + key_of(name));
  }
  /// The linked worktree's two runs have become 3 and 4, and still refer to each other.
  void expect_all_runs() const {
    EXPECT_EQ(runs_in(), "4 3 2");
    EXPECT_THAT(heddle("show -C ../linked").out,
                AllOf(HasSubstr("Run 4: success"), HasSubstr("kept from run 3")));
    EXPECT_THAT(heddle("logs 4 build").out, HasSubstr("hit="));
    EXPECT_EQ(heddle("runs --json").json().array().at(0)["resumes"].to_number(), 3);
  }
};

TEST_F(StateByPath, FollowsItsRepositoryWithBaselinesAndCaches) {
  expect_all_runs();
  const auto outcome = run_in("../linked", 150, "topic");
  EXPECT_THAT(outcome.out, AllOf(HasSubstr("Run 5: failure"), HasSubstr("hit=true"),
                                 HasSubstr("+50.0% from 100 µs")));
  EXPECT_THAT(run_in(".", 100, "main").out, HasSubstr("hit=true"));
  EXPECT_THAT(run_in(".", 100, "other").out, HasSubstr("hit=\n"));
  EXPECT_EQ(heddle("resume 3 --env TIME=100").code, 0);

  make_repository("other");
  EXPECT_EQ(runs_in(), "1");
  EXPECT_THAT(run_in(".", 100, "other").out,
              AllOf(HasSubstr("hit=true"), HasSubstr("+900.0% from 10.0 µs")));
}

TEST_F(StateByPath, StaysInPlaceIfOneRepositoryHasUsedTheFolder) {
  remove_tree(runs_of("project") + "/1");
  EXPECT_EQ(runs_in("../linked"), "4 3 2");
  EXPECT_THAT(list_directory(parent_path(runs_of("project"))), ElementsAre(key_of("project")));
}

TEST_F(StateByPath, IsNotGivenToAThirdRepository) {
  make_repository("third");
  EXPECT_THAT(run_in(".").out, AllOf(HasSubstr("Run 1:"), HasSubstr("hit=\n")));
}

TEST_F(StateByPath, IsMovedOnceByCommandsThatRace) {
  shell("for place in . ../linked . ../linked . ../linked; do heddle runs -C $place & done; wait");
  expect_all_runs();
}

TEST_F(StateByPath, IsMovedWholeAfterAMoveThatWasCutOff) {
  // The second run's new journal cannot be written, after the first run has been moved.
  const auto obstacle = runs_of("linked") + "/2/journal.jsonl.draft";
  make_directories(obstacle);
  EXPECT_EQ(runs_in(), "3 2");
  remove_tree(obstacle);
  expect_all_runs();
}

TEST_F(StateByPath, ARunThatIsStillGoingOnIsMovedWhenItHasEnded) {
  Fd journal = open_file(runs_of("linked") + "/2/journal.jsonl", O_RDONLY);
  ::flock(journal.get(), LOCK_EX);
  EXPECT_EQ(runs_in(), "3 2");
  journal.close();
  expect_all_runs();
}

}  // namespace
}  // namespace heddle::test
