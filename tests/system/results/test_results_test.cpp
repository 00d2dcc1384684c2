#include "rigs/paths.h"
#include "rigs/project.h"

namespace heddle::test {
namespace {

using testing::AllOf;
using testing::UnorderedElementsAre;
using testing::UnorderedElementsAreArray;

/// What `heddle show --json` says of the tests, benchmarks and findings of one job.
Strings summary_of(const expr::Value& job) {
  Strings lines;
  for (const auto& test : job["tests"]["cases"].array())
    lines.push_back(cat(test["status"].string(), test["flaky"].truthy() ? " flaky " : " ",
                        test["name"].string()));
  for (const auto& each : job["benchmarks"].array())
    lines.push_back(cat(each["name"].string(), ": ", each["cases"].to_string(), " of ",
                        each["value"].to_string(), ' ', each["unit"].string()));
  for (const auto& each : job["findings"].array())
    lines.push_back(cat(each["kind"].string(), " from ", each["tool"].string()));
  return lines;
}

class TestResults : public testing::Test {
 protected:
  /// Runs `command`, which leaves its files in out/, in four jobs. heddle sees only its output in
  /// the first, only the files of a `results` setting in the second, only an artifact in the
  /// third, and all of these in the last.
  std::vector<Strings> run_in_every_way(const std::string& command) {
    const auto job = [&](std::string_view id, bool is_shown, bool is_uploaded) {
      return cat("  ", id, ":\n    runs-on: ubuntu-latest\n    steps:\n",
                 "      - uses: actions/checkout@v4\n      - run: |\n          mkdir out; (",
                 command, ") ", is_shown ? "" : "> /dev/null 2>&1", " || true\n",
                 is_uploaded ? "      - {uses: actions/upload-artifact@v4, with: {path: out, name: "
                               "'${{ github.job }}'}}\n"
                             : "");
    };
    project.write_workflow(cat("on: push\njobs:\n", job("a", true, false), job("b", false, false),
                               job("c", false, true), job("d", true, true)));
    project.write(".github/heddle.yml", "jobs:\n  b: {results: out/*}\n  d: {results: out/*}\n");
    project.commit();
    const auto outcome = project.heddle("run");
    EXPECT_EQ(outcome.code, 0) << outcome.log();
    shown = project.heddle("show --json").json();
    std::vector<Strings> summaries;
    for (const auto& each : shown["jobs"].array()) summaries.push_back(summary_of(each));
    return summaries;
  }

  void expect_in_every_way(const std::string& command, const Strings& expected) {
    EXPECT_THAT(run_in_every_way(command),
                AllOf(testing::SizeIs(4), testing::Each(UnorderedElementsAreArray(expected))));
  }

  /// "FILE:LINE" of a test in each job.
  Strings places_of(std::string_view name) const {
    Strings places;
    for (const auto& job : shown["jobs"].array()) {
      for (const auto& test : job["tests"]["cases"].array()) {
        if (test["name"].string() == name)
          places.push_back(cat(test["file"].string(), ':', test["line"].to_string()));
      }
    }
    return places;
  }

  /// Makes the program "planted", outside the repository and on the PATH.
  void compile(std::string_view source, std::string_view libraries) const {
    project.write("planted.cpp", source);
    project.shell(cat("mkdir -p ../bin && g++ planted.cpp -o ../bin/planted ", libraries));
  }

  Project project;
  expr::Value shown;
};

TEST_F(TestResults, CTest) {
  project.write("CTestTestfile.cmake", R"(
add_test(ok true)
add_test(bad sh -c "echo wrong sum; exit 1")
add_test(crash sh -c "kill -SEGV $$")
add_test(missing /no/such/program)
add_test(off true)
add_test(skip sh -c "exit 77")
set_tests_properties(off PROPERTIES DISABLED 1)
set_tests_properties(skip PROPERTIES SKIP_RETURN_CODE 77)
)");
  expect_in_every_way(
      "ctest --output-on-failure --output-junit out/all.xml; "
      "ctest -R nothing --output-junit out/none.xml",
      {"passed ok", "failed bad", "failed crash", "failed missing", "skipped off", "skipped skip",
       "no-tests from ctest"});
  for (const auto& job : shown["jobs"].array())
    EXPECT_EQ(job["tests"]["cases"].array().at(1)["message"].string(), "wrong sum");
}

TEST_F(TestResults, GoogleTest) {
  compile(R"(#include <gtest/gtest.h>
TEST(Sum, Adds) {}
TEST(Sum, Carries) { EXPECT_EQ(9 + 1, 0); FAIL(); }
TEST(Sum, OnGpu) { GTEST_SKIP(); }
TEST(Sum, DISABLED_Slow) {}
struct Sizes : testing::TestWithParam<int> {};
TEST_P(Sizes, AreEven) { EXPECT_EQ(GetParam() % 2, 0); }
INSTANTIATE_TEST_SUITE_P(Small, Sizes, testing::Values(2, 3));
)",
          "-lgtest_main -lgtest");
  expect_in_every_way(
      "planted --gtest_color=yes --gtest_output=xml:out/all.xml; "
      "planted --gtest_filter=nothing --gtest_output=xml:out/none.xml",
      {"passed Sum.Adds", "failed Sum.Carries", "skipped Sum.OnGpu", "skipped Sum.DISABLED_Slow",
       "passed Small/Sizes.AreEven/0", "failed Small/Sizes.AreEven/1", "no-tests from googletest"});
  EXPECT_EQ(places_of("Sum.Carries"), Strings(4, "planted.cpp:3"));
}

TEST_F(TestResults, Catch2) {
  compile(R"(#if __has_include(<catch2/catch_test_macros.hpp>)
#include <catch2/catch_test_macros.hpp>
#else
#include <catch2/catch.hpp>
#endif
TEST_CASE("adds") { CHECK(1 + 1 == 2); }
TEST_CASE("copies") { SECTION("odd sizes") { CHECK(3 / 2 * 2 == 3); } }
TEST_CASE("throws") { throw "no device"; }
)",
          "$([ -e /usr/lib/libCatch2WithMain.a ] && echo -lCatch2WithMain || echo -lCatch2Main "
          "-lCatch2)");
  const auto jobs = run_in_every_way("planted; planted -r junit -o out/all.xml");
  ASSERT_EQ(jobs.size(), 4U);
  EXPECT_THAT(jobs[0], UnorderedElementsAre("failed copies/odd sizes", "failed throws",
                                            "passed (catch2 did not name it: passed 1)"));
  for (std::size_t at = 1; at < jobs.size(); ++at) {
    auto named = jobs[at];
    // Catch2 3 also lists the test case that holds the section.
    std::erase(named, "passed copies");
    EXPECT_THAT(named,
                UnorderedElementsAre("passed adds", "failed copies/odd sizes", "failed throws"));
  }
  EXPECT_EQ(places_of("copies/odd sizes"), Strings(4, "planted.cpp:7"));
}

TEST_F(TestResults, Pytest) {
  project.write("tests/test_sum.py", R"(import pytest
def test_adds(): pass
@pytest.mark.xfail
def test_known(): assert False
@pytest.fixture
def device(): raise RuntimeError("no device")
def test_on_gpu(device): pass
class TestSizes:
    @pytest.mark.parametrize("size", ["1 - 2"])
    def test_even(self, size): assert size == "2"
)");
  const auto jobs = run_in_every_way(
      "PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 $(command -v pytest-3 || echo pytest) --color=yes "
      "--junitxml=out/all.xml $([ $GITHUB_JOB = d ] || echo -v)");
  ASSERT_EQ(jobs.size(), 4U);
  // The last job's console names only the failures, and the others must not count twice.
  EXPECT_THAT(jobs, testing::Each(UnorderedElementsAre(
                        "passed tests.test_sum.test_adds", "skipped tests.test_sum.test_known",
                        "failed tests.test_sum.test_on_gpu",
                        "failed tests.test_sum.TestSizes.test_even[1 - 2]")));
}

TEST_F(TestResults, GoogleBenchmark) {
  compile(R"(#include <benchmark/benchmark.h>
void copy(benchmark::State& state) {
  for (auto _ : state) state.SetIterationTime(0.25);
  state.counters["zero"] = 0;  // its variation is written as a bare NaN
}
void tiny(benchmark::State& state) { for (auto _ : state) state.SetIterationTime(1.0 / 65536); }
void broken(benchmark::State& state) { state.SkipWithError("no device"); }
BENCHMARK(copy)->UseManualTime()->Iterations(2);
BENCHMARK(tiny)->UseManualTime()->Iterations(2)->Unit(benchmark::kMillisecond);
BENCHMARK(broken);
BENCHMARK_MAIN();
)",
          "-lbenchmark");
  const auto jobs =
      run_in_every_way("planted --benchmark_repetitions=3 --benchmark_out=out/all.json");
  ASSERT_EQ(jobs.size(), 4U);
  for (std::size_t at = 0; at < jobs.size(); ++at) {
    // The console rounds to 0.015 ms.
    EXPECT_THAT(jobs[at],
                UnorderedElementsAre("failed broken", "copy/iterations:2/manual_time: 1 of 0.25 s",
                                     cat("tiny/iterations:2/manual_time: 1 of ",
                                         at == 0 ? "1.5E-05 s" : "1.52587890625E-05 s")));
  }
}

TEST_F(TestResults, HrxLinesAndTheTextThatTheyCameFromCountOnce) {
  project.shell(
      cat("cp ", shell_quote(source_path("tests/fixtures/tool-output")), "/hrx-{test,perf}.* ."));
  const std::string shared = "HRX0/MUL_MAT_f32_128x1x1x1_nosrc0_none_nosrc1_none";
  const std::string other = "HRX0/MUL_MAT_f32_64x2x1x1_f16_32x64x1x1_f32_32x2x1x1";
  expect_in_every_way(
      "cp hrx-* out; cat hrx-*.txt",
      {"passed " + shared, cat("failed ", shared, " #2"), cat("failed ", shared, " #3"),
       "unsupported " + other, shared + ": 2 of 1.875E-05 s", other + ": 1 of 4E-06 s"});
}

TEST_F(TestResults, CriterionFolderInAnArtifact) {
  project.write_steps(R"(
- run: |
    for name in new main; do
      mkdir -p target/criterion/a_b/$name
      echo '{"group_id": "a:b", "title": "a:b"}' > target/criterion/a_b/$name/benchmark.json
      echo "{\"mean\": {\"point_estimate\": ${#name}000}}" > target/criterion/a_b/$name/estimates.json
    done
- {uses: actions/upload-artifact@v4, with: {path: target/criterion}})");
  project.commit();
  EXPECT_EQ(project.heddle("run").code, 0);
  EXPECT_THAT(summary_of(project.heddle("show --json").json()["jobs"].array().at(0)),
              ElementsAre("a:b: 1 of 3E-06 s"));
}

TEST_F(TestResults, BadFilesAreNamedAndOthersReadHoweverTheyAreSaved) {
  project.write("make.sh", R"(cd out
suite() { printf '<testsuite>\n<testcase name="%s"/>\n</testsuite>\n' "$1"; }
{ printf '\xEF\xBB\xBF'; suite marked | sed 's/$/\r/'; } > marked.xml
suite wide | iconv -t UTF-16 > wide.xml
suite cut | head -c 33 > cut.xml
suite tangled | sed 's|/>|>|' > tangled.xml
echo '{"context": {"num_cpus": 1}, "benchmarks": [{' > cut.json
: > empty.xml
{ suite huge; head -c 65M /dev/zero | tr '\0' ' '; } > huge.xml
)");
  project.write_workflow(R"(on: push
jobs:
  named:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - run: mkdir out; bash make.sh
  uploaded:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - run: mkdir out; bash make.sh; echo '{"name":' > out/unrelated.json
      - {uses: actions/upload-artifact@v4, with: {path: out, compression-level: 1}}
)");
  project.write(".github/heddle.yml", "jobs:\n  named: {results: out/*, fail-on: test}\n");
  project.commit();
  const auto outcome = project.heddle("run");
  EXPECT_EQ(outcome.code, 1) << outcome.log();
  shown = project.heddle("show --json").json();
  ASSERT_EQ(shown["jobs"].array().size(), 2U);
  for (const auto& job : shown["jobs"].array()) {
    Strings messages;
    for (const auto& each : job["findings"].array()) messages.push_back(each["message"].string());
    EXPECT_THAT(messages, UnorderedElementsAre(
                              HasSubstr("cut.xml: line 2: the XML is cut off"),
                              HasSubstr("tangled.xml: line 3: the XML is malformed"),
                              HasSubstr("cut.json: line 2: "), HasSubstr("empty.xml: it is empty"),
                              HasSubstr("huge.xml: it has 65")));
    auto lines = summary_of(job);
    std::erase(lines, "unreadable from heddle");
    EXPECT_THAT(lines, UnorderedElementsAre("passed marked", "passed wide"));
  }
}

}  // namespace
}  // namespace heddle::test
