// Snapshots and mirrors in the cache: damage does not stick, and they do not pile up.

#include "rigs/source_project.h"

namespace heddle::test {
namespace {

class GitStores : public SourceProject {
 protected:
  [[nodiscard]] int kibibytes_in_cache() const {
    return std::stoi(shell("du -sk --apparent-size ~/.cache/heddle | cut -f1"));
  }
  [[nodiscard]] Strings stores() const {
    return words(shell("cd ~/.cache/heddle; ls -d snapshots/*/ mirrors/*/ 2> /dev/null || true"),
                 "\n");
  }
};

TEST_F(GitStores, ADamagedSnapshotMendsItself) {
  write_checkout("", "cat file");
  commit();
  write("file", "uncommitted\n");
  for (const bool is_repository : {true, false}) {
    if (!is_repository) remove_tree(path(".git"));
    EXPECT_THAT(trace_of("run"), ElementsAre("uncommitted"));
    for (const char* size : {"0", "20"}) {
      EXPECT_THAT(shell(cat("find ~/.cache/heddle/snapshots -type f -print -exec chmod u+w {} + "
                            "-exec truncate -s ",
                            size, " {} +")),
                  Not(IsEmpty()));
      EXPECT_THAT(trace_of("run"), ElementsAre("uncommitted")) << size;
    }
  }
}

TEST_F(GitStores, TheFilesOfASnapshotGoWithItsRun) {
  write_checkout("", "wc -c < model.bin");
  commit();
  for (int run = 0; run < 3; ++run) {
    shell("head -c 3000000 /dev/urandom > model.bin");
    EXPECT_THAT(trace_of("run"), ElementsAre("3000000"));
  }
  EXPECT_LT(kibibytes_in_cache(), 1000);
}

TEST_F(GitStores, OldOnesGoAtTheNextRunAndTheRestWithGc) {
  write_checkout("", "true");
  commit();
  write("file", "");
  for (const char* store : {"snapshots/old", "mirrors/old", "mirrors/recent"})
    write(cat("../home/.cache/heddle/", store, "/objects/ab/cd"), "object");
  shell("touch -d '20 days ago' ~/.cache/heddle/*/old");
  EXPECT_EQ(heddle("run").code, 0);
  EXPECT_THAT(stores(), ElementsAre("mirrors/recent/", HasSubstr("snapshots/project")));
  EXPECT_EQ(heddle("gc").code, 0);
  EXPECT_THAT(heddle("gc --older-than 0 --dry-run").out,
              HasSubstr("Would remove 2 folders of snapshots and mirrors"));
  EXPECT_EQ(stores().size(), 2U);
  EXPECT_EQ(heddle("gc --older-than 0").code, 0);
  EXPECT_THAT(stores(), IsEmpty());
}

TEST_F(GitStores, ASnapshotStaysWhileItsRunLives) {
  write_steps(R"yaml(
- run: echo waiting >> "$TRACE"; until [ -e "$TRACE.go" ]; do sleep 0.02; done
- uses: actions/checkout@v4
- run: cat file >> "$TRACE")yaml");
  commit();
  write("file", "first\n");
  Background running(*this, "heddle run");
  await("waiting");
  write("file", "second\n");
  shell("find ~/.cache/heddle/snapshots -exec touch -d '200 days ago' {} +");
  EXPECT_EQ(heddle("gc --all --older-than 0").code, 0);
  write("../trace.go", "");
  EXPECT_EQ(running.finish(), 0) << running.log();
  EXPECT_THAT(trace(), ElementsAre("waiting", "first"));
  EXPECT_THAT(stores(), IsEmpty());
}

}  // namespace
}  // namespace heddle::test
