// Kept workspaces: which runs leave them alone, and how they give way on a full disk.

#include "rigs/machine_rig.h"

namespace heddle::test {
namespace {

TEST(KeptBuilds, OnlyARunThatReusesOneTouchesIt) {
  const Project project;
  project.write(".gitignore", "built\n");
  project.write_steps(
      "\n- run: echo [$(cat built)] >> \"$TRACE\"; echo $WHO > built; test $WHO != c");
  for (const char* flags : {"a --reuse", "b --bind", "c", "d", "e --reuse", "f --reuse"})
    static_cast<void>(project.heddle(cat("run --env WHO=", flags)));
  EXPECT_THAT(project.trace(), ElementsAre("[]", "[]", "[]", "[]", "[a]", "[e]"));
}

/// The home folder is a disk of 40 MiB.
class SmallDisk : public MachineRig {
 protected:
  void SetUp() override {
    MachineRig::SetUp();
    if (IsSkipped()) return;
    shell("cp ~/.gitconfig ..; mount -t tmpfs -o size=40m none ~; cp ../.gitconfig ~");
    configure("hosts: {local: {min-free-disk: 16MiB}}");
  }

  void TearDown() override {
    if (!rig.empty()) shell("umount -l ~");
    MachineRig::TearDown();
  }

  /// The job is called `name`, and leaves a file of that name.
  Outcome leave(const std::string& name, int mebibytes,  // NOLINT(modernize-use-nodiscard)
                const std::string& flags = "--reuse") const {
    write_workflow(cat("on: push\njobs: {", name,
                       ": {runs-on: ubuntu-latest, steps: [run: head -c ", mebibytes,
                       "M /dev/zero >> ", name, ".big]}}"));
    return run(flags);
  }

  [[nodiscard]] std::string kept() const {
    return shell("echo $(find ~/.cache -name '*.big' -printf '%f\\n' | sort)");
  }
};

TEST_F(SmallDisk, TheOldestGivesWayToAJobButNeverTheOneThatItReuses) {
  leave("a", 10);
  leave("b", 10);
  leave("c", 10);
  EXPECT_EQ(kept(), "a.big b.big c.big");
  EXPECT_THAT(leave("a", 0).out, HasSubstr("of kept workspaces"));
  EXPECT_EQ(kept(), "a.big c.big");
}

TEST_F(SmallDisk, GcMakesRoomHoweverYoungTheyAre) {
  leave("a", 15);
  leave("b", 15);
  EXPECT_EQ(heddle("gc --dry-run").code, 0);
  EXPECT_EQ(kept(), "a.big b.big");
  EXPECT_EQ(heddle("gc").code, 0);
  EXPECT_EQ(kept(), "b.big");
}

TEST_F(SmallDisk, SnapshotsAndMirrorsGiveWayToo) {
  shell(
      "mkdir -p ~/.cache/heddle; cd ~/.cache/heddle; age=3; for store in snapshots/a mirrors/b "
      "mirrors/c; do "
      "mkdir -p $store; head -c 12M /dev/zero > $store/${store#*/}.big; "
      "touch -d \"$((age--)) days ago\" $store; done");
  EXPECT_EQ(leave("d", 0).code, 0);
  EXPECT_EQ(kept(), "c.big d.big");
}

TEST_F(SmallDisk, AJobThatFillsItFailsAlone) {
  const auto outcome = leave("a", 100, "");
  EXPECT_EQ(outcome.code, 1);
  EXPECT_THAT(outcome.out, HasSubstr("so the workspace is not kept"));
  EXPECT_EQ(kept(), "");
  EXPECT_EQ(leave("b", 1).code, 0);
}

TEST_F(SmallDisk, ARunStartsThoughNoByteIsFree) {
  leave("a", 20);
  shell("! cat /dev/zero >> \"$(find ~/.cache -name a.big)\"");
  const auto outcome = leave("b", 1);
  EXPECT_EQ(outcome.code, 0) << outcome.log();
  EXPECT_EQ(kept(), "b.big");
}

}  // namespace
}  // namespace heddle::test
