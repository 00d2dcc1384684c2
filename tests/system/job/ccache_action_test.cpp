#include "rigs/paths.h"
#include "rigs/project.h"

namespace heddle::test {
namespace {

class CcacheAction : public testing::Test {
 protected:
  CcacheAction() { project.write("kernel.c", "int kernel(void) { return 1; }\n"); }

  Outcome attempt(const std::string& inputs, const std::string& script,
                  const std::string& flags = "") const {
    project.write("../trace", "");
    project.write_steps(cat("\n- uses: actions/checkout@v4\n- uses: ", action, "\n  with: {",
                            inputs, "}\n- run: |\n    exec >> \"$TRACE\"\n    ", script));
    return project.heddle("run " + flags);
  }

  std::string log_of(const std::string& inputs, const std::string& script,
                     const std::string& flags = "") const {
    const auto outcome = attempt(inputs, script, flags);
    EXPECT_EQ(outcome.code, 0) << outcome.log();
    return outcome.log();
  }

  /// Compiles one file, and tells whether it came from the cache.
  bool hits(const std::string& inputs, const std::string& compiler = "ccache gcc",
            const std::string& flags = "") const {
    log_of(inputs, compiler + " -c kernel.c -o \"$RUNNER_TEMP/kernel.o\"; ccache --print-stats",
           flags);
    const bool hit = has(project.trace(), "direct_cache_hit\t1") ||
                     has(project.trace(), "preprocessed_cache_hit\t1");
    EXPECT_NE(hit, has(project.trace(), "cache_miss\t1"));
    return hit;
  }

  [[nodiscard]] std::string journal() const {
    return project.shell("find ../home -name journal.jsonl -exec cat {} +");
  }

  std::string action = "hendrikmuhs/ccache-action@v1.2";
  Project project;
};

TEST_F(CcacheAction, RestoresByKeyAndByRestoreKeys) {
  EXPECT_FALSE(hits("key: cuda, save: false"));
  EXPECT_FALSE(hits("key: cuda"));
  EXPECT_TRUE(hits("key: cuda"));
  EXPECT_FALSE(hits("key: cuda, restore: false"));
  EXPECT_FALSE(hits("key: cud, save: false"));
  action = "ggml-org/ccache-action@v1.2.21";
  EXPECT_TRUE(hits("key: hip, restore-keys: \"metal\\ncuda\""));
}

TEST_F(CcacheAction, WithoutATimestampKeepsTheFirstEntry) {
  EXPECT_FALSE(hits("key: k, append-timestamp: false"));
  EXPECT_TRUE(hits("key: k, append-timestamp: false"));
  project.write("kernel.c", "int other;\n");
  EXPECT_FALSE(hits("key: k, append-timestamp: false"));
  EXPECT_FALSE(hits("key: k, append-timestamp: false"));
}

TEST_F(CcacheAction, AFailedJobSavesItsCacheAndHasASummaryByDefault) {
  EXPECT_EQ(attempt("", "ccache gcc -c kernel.c; false").code, 1);
  EXPECT_THAT(journal(), HasSubstr("### CCache Statistics"));
  EXPECT_TRUE(hits(""));
}

TEST_F(CcacheAction, APostStepThatGoesWrongOnlyWarns) {
  project.shell("mkdir -p ../bin; ln -s \"$(command -v ccache)\" ../bin/ccache");
  EXPECT_THAT(log_of("job-summary: ''", "rm " + shell_quote(project.path("../bin/ccache"))),
              HasSubstr("the compiler's cache was not saved"));
}

TEST_F(CcacheAction, StandsInFrontOfTheCompilersIfAsked) {
  EXPECT_FALSE(hits("create-symlink: true", "cc"));
  EXPECT_TRUE(hits("create-symlink: true", "cc"));
}

TEST_F(CcacheAction, EvictsWhatTheJobDidNotUse) {
  const std::string age =
      "ccache gcc -c kernel.c; find .ccache -type f -exec touch -d '2 days ago' {} +";
  EXPECT_THAT(log_of("evict-old-files: job", age), HasSubstr("the cache is empty"));
  EXPECT_THAT(log_of("evict-old-files: 1d", age), HasSubstr("the cache is empty"));
  log_of("evict-old-files: 3d", age);
  EXPECT_TRUE(hits("evict-old-files: job"));
  EXPECT_TRUE(hits(""));
}

TEST_F(CcacheAction, ShowsStatistics) {
  EXPECT_THAT(log_of("verbose: 1, job-summary: Compiles, max-size: 7G",
                     "ccache -k max_size; ccache gcc -c kernel.c; ccache gcc -c kernel.c"),
              AllOf(HasSubstr("Hits:"), HasSubstr("Stats updated:")));
  EXPECT_THAT(project.trace(), ElementsAre(testing::StartsWith("7.0")));
  EXPECT_THAT(journal(), HasSubstr("### Compiles\\n\\nCache hits: 1 / 2 (50%)"));
}

TEST_F(CcacheAction, LeavesTheUsersCacheConfigurationAndTreeAlone) {
  project.write("../own/ccache.conf", "max_size = 77G\n");
  project.environment["CCACHE_DIR"] = project.path("../own");
  project.environment["CCACHE_CONFIGPATH"] = project.path("../own/ccache.conf");
  const std::string flags = "--bind -P ubuntu-latest=-self-hosted";
  EXPECT_FALSE(hits("", "ccache --set-config compression_level=3 && ccache gcc", flags));
  EXPECT_TRUE(hits("", "ccache gcc", flags));
  EXPECT_EQ(project.shell("ls -A ../own; cat ../own/*"), "ccache.conf\nmax_size = 77G");
  EXPECT_EQ(project.shell("find . ../home/.cache -maxdepth 1 -name '*ccache'"), "");
}

TEST_F(CcacheAction, SaysWhatIsWrong) {
  const auto failure = [&](const std::string& inputs) {
    const auto outcome = attempt(inputs, "true");
    EXPECT_EQ(outcome.code, 1) << outcome.log();
    return outcome.log();
  };
  EXPECT_THAT(failure("variant: distcc"), HasSubstr("allowed: ccache, sccache"));
  EXPECT_THAT(failure("evict-old-files: 1w"), HasSubstr("\"evict-old-files\" is \"1w\""));
  EXPECT_THAT(failure("save: no"), HasSubstr("\"save\" must be true or false"));
  EXPECT_THAT(failure("max-size: huge"), HasSubstr("invalid size"));
  action += "\n  env: {PATH: /nowhere}";
  EXPECT_THAT(failure(""), AllOf(HasSubstr("ccache is not on PATH"), HasSubstr("install it")));
}

TEST_F(CcacheAction, WorksWithSccache) {
  const auto sccache = get_variable("HEDDLE_TEST_SCCACHE");
  if (sccache.empty()) GTEST_SKIP() << "skipped: HEDDLE_TEST_SCCACHE does not name an sccache";
  project.shell(cat("mkdir -p ../bin && cp ", shell_quote(sccache), " ../bin/"));
  log_of("variant: sccache, job-summary: First", "sccache gcc -c kernel.c");
  log_of("variant: sccache, job-summary: Second", "sccache gcc -c kernel.c");
  EXPECT_THAT(journal(), AllOf(HasSubstr("First\\n\\nCache hits: 0 / 1"),
                               HasSubstr("Second\\n\\nCache hits: 1 / 1")));
}

}  // namespace
}  // namespace heddle::test
