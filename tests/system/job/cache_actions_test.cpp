#include "rigs/storage_project.h"

namespace heddle::test {
namespace {

class CacheActions : public testing::Test {
 protected:
  /// Traces "cache-hit:what was restored", and leaves `content` to be cached.
  Strings use(const std::string& inputs, const std::string& content) const {
    return project.run(cat("\n- {id: c, uses: actions/cache@v4, with: {path: file, ", inputs,
                           "}}\n- trace: echo ${{ steps.c.outputs.cache-hit }}:$(cat file); echo ",
                           content, " > file"));
  }

  StorageProject project;
};

TEST_F(CacheActions, MissesThenHitsAndFallsBackOnRestoreKeys) {
  EXPECT_THAT(use("key: a-1", "first"), ElementsAre(":"));
  EXPECT_THAT(use("key: a-1", "never-saved"), ElementsAre("true:first"));
  EXPECT_THAT(use(R"(key: a-2, restore-keys: "b-\na-")", "second"), ElementsAre("false:first"));
  EXPECT_THAT(use("key: a-2", "never-saved"), ElementsAre("true:second"));
  EXPECT_THAT(use("key: a-2, lookup-only: true", "never-saved"), ElementsAre("true:"));
}

TEST_F(CacheActions, ABranchReadsTheDefaultBranchsCachesButNotTheOtherWayRound) {
  use("key: shared", "main");
  project.shell("git checkout -qb feature");
  EXPECT_THAT(use("key: shared", "feature"), ElementsAre("true:main"));
  use("key: own", "feature");
  project.shell("git checkout -q main");
  EXPECT_THAT(use("key: own", "main"), ElementsAre(":"));
  // The exact hit saved no copy for the branch.
  EXPECT_EQ(project.shell("find ~/.cache/heddle/caches -name '*.json' | wc -l"), "3");
}

TEST_F(CacheActions, AFailedJobSavesNothing) {
  EXPECT_EQ(project
                .attempt(R"(
- {uses: actions/cache@v4, with: {path: file, key: a}}
- run: echo broken > file; false)")
                .code,
            1);
  EXPECT_THAT(use("key: a", "x"), ElementsAre(":"));
}

TEST_F(CacheActions, SavesUnderTheKeyThatItHadAtTheStart) {
  project.run(R"(
- uses: actions/cache@v4
  with: {path: file, key: "k-${{ hashFiles('file') }}"}
- run: echo content > file)");
  EXPECT_THAT(use("key: k-", "x"), ElementsAre("true:content"));
}

TEST_F(CacheActions, KeepsModesTimesLinksAndEmptyFolders) {
  const std::string list =
      "find d -printf '%p %M %n %l %T@\\n' | LC_ALL=C sort | tr -d '\\377'; cat d/hard d/ro/*";
  const auto before =
      project.run(cat(R"(
- trace: mkdir -p d/empty d/ro; echo text | tee d/.tool > d/ro/$'n\xc3\xa9\xff'$(printf %0200d 1)
    chmod 751 d/.tool; ln d/.tool d/hard; ln -s /etc d/out; ln -s goné d/dangling
    ln d/ro/* d/z; chmod 555 d/ro
    )",
                      list, "\n- {uses: actions/cache/save@v4, with: {path: d, key: a}}"));
  EXPECT_EQ(before.size(), 11U);
  const std::string restore = "\n- {uses: actions/cache/restore@v4, with: {path: d, key: a}}";
  EXPECT_EQ(
      project.run(cat(restore, "\n- run: echo changed > d/hard", restore, "\n- trace: ", list)),
      before);
}

TEST_F(CacheActions, RestoresIntoAnotherWorkspaceAndHome) {
  project.write_workflow(R"(on: push
jobs:
  save:
    runs-on: ubuntu-latest
    steps:
      - run: mkdir -p out/skip; touch out/{w,skip/x}
      - run: cd "$RUNNER_TEMP"; mkdir -p one/.tool; touch t one/.tool/h
      - uses: actions/cache/save@v4
        env: {HOME: "${{ runner.temp }}/one"}
        with:
          key: a-1
          path: "~/.tool\n${{ github.workspace }}/out\n!out/skip\n${{ runner.temp }}/t"
  restore:
    needs: save
    runs-on: ubuntu-latest
    steps:
      - id: c
        uses: actions/cache/restore@v4
        env: {HOME: "${{ runner.temp }}/two"}
        with:
          key: a-2
          restore-keys: a-
          path: "~/.tool\n${{ github.workspace }}/out\n!out/skip\n${{ runner.temp }}/t"
      - run: |
          exec >> "$TRACE"
          echo ${{ steps.c.outputs.cache-primary-key }} ${{ steps.c.outputs.cache-matched-key }}
          ls out; cd "$RUNNER_TEMP"; ls t two/.tool/h
)");
  const auto outcome = project.heddle("run");
  EXPECT_THAT(project.trace(), ElementsAre("a-2 a-1", "w", "t", "two/.tool/h")) << outcome.log();
}

TEST_F(CacheActions, ADamagedEntryIsAMissAndIsReplaced) {
  use("key: a", "first");
  project.shell("printf XX | dd of=\"$(echo ~/.cache/heddle/caches/v1/*/*.data)\" conv=notrunc");
  EXPECT_THAT(use("key: a", "second"), ElementsAre(":"));
  EXPECT_THAT(use("key: a", "third"), ElementsAre("true:second"));
}

TEST_F(CacheActions, SaysWhyNothingWasSaved) {
  project.write("../home/.config/heddle/config.yml", "hosts: {local: {max-cache-size: 1MiB}}");
  const auto outcome = project.attempt(R"(
- run: head -c 2M /dev/urandom > big
- {uses: actions/cache/save@v4, with: {path: big, key: a}}
- {uses: actions/cache/save@v4, with: {path: absent, key: a}})");
  EXPECT_EQ(outcome.code, 0);
  EXPECT_THAT(outcome.log(),
              AllOf(HasSubstr("max-cache-size"), HasSubstr("nothing matches absent")));
}

TEST_F(CacheActions, FailsForBadKeysAndForAMissThatMustNotBe) {
  const StringMap faults = {{"key: 'a,b'", "does not allow \",\""},
                            {"key: ''", "\"key\" is required"},
                            {"key: a, fail-on-cache-miss: true", "fail-on-cache-miss is set"}};
  for (const auto& [inputs, message] : faults) {
    const auto outcome =
        project.attempt(cat("\n- {uses: actions/cache@v4, with: {path: x, ", inputs, "}}"));
    EXPECT_EQ(outcome.code, 1);
    EXPECT_THAT(outcome.log(), HasSubstr(message));
  }
}

TEST_F(CacheActions, AFullDiskFailsTheStep) {
  SKIP_WITHOUT_MOUNTS(project);
  const std::string save = "\n- {uses: actions/cache/save@v4, with: {path: big, key: a}}";
  const auto saving =
      project.attempt_on_small_disk("caches", "\n- run: head -c 4M /dev/urandom > big" + save);
  const auto restoring = project.attempt_on_small_disk(
      "work", cat("\n- run: truncate -s 8M big", save, replace_all(save, "save", "restore")));
  for (const auto& outcome : {saving, restoring}) {
    EXPECT_EQ(outcome.code, 1);
    EXPECT_THAT(outcome.log(), HasSubstr("the disk is full"));
  }
}

}  // namespace
}  // namespace heddle::test
