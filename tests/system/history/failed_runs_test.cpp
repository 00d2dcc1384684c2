// Real test runners that die, and real builds that stop.

#include "rigs/project.h"
#include "support/os/environment.h"
#include "workflow/expr/json.h"

namespace heddle::test {
namespace {

constexpr std::string_view kProgramDied = "(a program did not finish)";

class FailedRuns : public testing::Test, public Project {
 protected:
  /// Runs each script in a job of its own, which succeeds unless its `fail-on: test` objects. A
  /// test that passes comes first, so that the gate is never without a test.
  std::vector<expr::Value> run(const Strings& scripts, std::string_view more_settings = "") {
    std::string workflow = "on: push\njobs:\n";
    std::string settings = "jobs:\n";
    for (std::size_t at = 0; at < scripts.size(); ++at) {
      workflow += cat("  j", at, ":\n    runs-on: ubuntu-latest\n    steps:\n",
                      "    - uses: actions/checkout@v4\n",
                      "    - run: echo '[       OK ] Other.Passes (0 ms)'\n", "    - run: ",
                      expr::to_json(cat("ulimit -c 0; set +e\n", scripts[at], "\ntrue")), '\n');
      settings += cat("  j", at, ": {fail-on: test", more_settings, "}\n");
    }
    write_workflow(workflow);
    write(".github/heddle.yml", settings);
    commit();
    outcome = heddle("run");
    return heddle("show --json").json()["jobs"].array();
  }

  /// For each job its failed tests, joined. The gate must have failed exactly those that have any.
  Strings failures(const Strings& scripts, std::string_view more_settings = "") {
    Strings all;
    for (const auto& job : run(scripts, more_settings)) {
      Strings names;
      for (const auto& test : job["tests"]["cases"].array()) {
        if (test["status"].string() == "failed") names.push_back(test["name"].string());
      }
      EXPECT_EQ(job["result"].string(), names.empty() ? "success" : "failure") << outcome.log();
      all.push_back(join(names));
    }
    return all;
  }

  /// For each job its findings, as "TOOL KIND FILE:LINE", joined.
  Strings findings(const Strings& scripts) {
    Strings all;
    for (const auto& job : run(scripts)) {
      Strings lines;
      for (const auto& each : job["findings"].array()) {
        EXPECT_EQ(each["level"].string(), "error");
        lines.push_back(cat(each["tool"].string(), ' ', each["kind"].string(),
                            each["line"].to_number() > 0
                                ? cat(' ', each["file"].string(), ':', each["line"].to_string())
                                : ""));
      }
      all.push_back(join(lines));
    }
    return all;
  }

  void compile(std::string_view source, std::string_view libraries) const {
    write("planted.cpp", source);
    shell(cat("mkdir -p ../bin && g++ planted.cpp -o ../bin/planted ", libraries));
  }

  Outcome outcome;
};

TEST_F(FailedRuns, CTestTestsThatDie) {
  write("CTestTestfile.cmake", R"(
add_test(fine true)
foreach(signal ABRT KILL TERM SEGV BUS TRAP INT)
  add_test(${signal} sh -c "kill -${signal} $$")
endforeach()
add_test(slow sleep 60)
add_test(needs true)
set_tests_properties(slow PROPERTIES TIMEOUT 0.1 FIXTURES_SETUP device)
set_tests_properties(needs PROPERTIES FIXTURES_REQUIRED device)
)");
  EXPECT_THAT(failures({"ctest", "ctest -V", "ctest | tail -12", "ctest -Q --output-junit r.xml"},
                       ", results: 'r.x*'"),
              testing::Each("ABRT, KILL, TERM, SEGV, BUS, TRAP, INT, slow, needs"));
}

TEST_F(FailedRuns, ATestThatTakesCTestDown) {
  write("CTestTestfile.cmake", "add_test(fine true)\nadd_test(fatal sh -c \"kill -KILL $PPID\")\n");
  EXPECT_THAT(
      failures({"ctest", "ctest; ctest -R fine", "ctest -R fine | grep -vi passed", "ctest -N"}),
      ElementsAre("fatal", "fatal", "", ""));
}

TEST_F(FailedRuns, GoogleTest) {
  compile(R"(#include <gtest/gtest.h>
#include <csignal>
bool is(const char* how) { return getenv("HOW") == std::string(how); }
struct Gpu : testing::Test { static void SetUpTestSuite() { if (is("suite")) abort(); } };
struct Machine : testing::Environment {
  void TearDown() override { if (is("end")) _exit(0); EXPECT_FALSE(is("check")); }
};
auto* machine = testing::AddGlobalTestEnvironment(new Machine);
TEST(Sum, Adds) { if (is("atexit")) atexit(abort); }
TEST(Sum, ChecksItsInput) { EXPECT_DEATH(abort(), ""); }
TEST_F(Gpu, Dies) { if (is("abort")) abort(); if (is("kill")) raise(SIGKILL); if (is("exit")) exit(0); }
)",
          "-lgtest_main -lgtest");
  EXPECT_THAT(
      failures({"HOW=abort planted", "HOW=kill planted; HOW=no planted --gtest_filter=Sum.*",
                "HOW=exit planted", "HOW=suite planted --gtest_color=yes", "HOW=end planted",
                "HOW=check planted",
                "HOW=no planted --gtest_repeat=2; planted --gtest_list_tests"}),
      ElementsAre("Gpu.Dies", "Gpu.Dies", "Gpu.Dies", "Gpu", "(outside any test)",
                  "(outside any test)", ""));

  const std::string brief = "unit_tests --gtest_brief=1";
  shell("ln -s planted ../bin/unit_tests");
  EXPECT_THAT(failures({cat("HOW=abort ", brief, " | tee log"), cat("HOW=exit ", brief),
                        "HOW=kill planted --gtest_brief=1 2>&1 | tee log",
                        "HOW=atexit planted | tee log", cat("HOW=no ", brief, " | tee log")}),
              ElementsAre("(unit_tests did not finish)", "(googletest did not finish)",
                          kProgramDied, kProgramDied, ""));
}

TEST_F(FailedRuns, Catch2) {
  compile(R"(#if __has_include(<catch2/catch_test_macros.hpp>)
#include <catch2/catch_test_macros.hpp>
#else
#include <catch2/catch.hpp>
#endif
#include <csignal>
#include <cstdlib>
TEST_CASE("warns") { WARN("slow device"); CHECK(true); }
TEST_CASE("dies") { std::raise(std::atoi(std::getenv("SIGNAL"))); }
)",
          "$([ -e /usr/lib/libCatch2WithMain.a ] && echo -lCatch2WithMain || echo -lCatch2Main "
          "-lCatch2)");
  EXPECT_THAT(failures({"SIGNAL=6 planted", "SIGNAL=11 planted -r junit -o r.xml",
                        "SIGNAL=9 planted; SIGNAL=0 planted", "SIGNAL=0 planted --rng-seed 1",
                        "SIGNAL=9 planted dies | tee log"},
                       ", results: 'r.x*'"),
              ElementsAre("dies", "dies", "(catch2 did not finish)", "",
                          testing::EndsWith("did not finish)")));
}

TEST_F(FailedRuns, Pytest) {
  write("test_a.py", R"(import ctypes, os, pytest
how = os.environ["HOW"]
if how == "import": raise ImportError("no torch")
def test_fine(): pass
def test_dies():
    if how == "exit": os._exit(0)
    if how == "segv": ctypes.string_at(0)
    if how == "stop": pytest.exit("bye", 0)
    if how == "interrupt": raise KeyboardInterrupt
)");
  const auto pytest = [](std::string_view how, std::string_view flags) {
    return cat("HOW=", how,
               " PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 $(command -v pytest-3 || echo pytest) ", flags,
               '\n');
  };
  const std::string dies = "test_a.test_dies";
  EXPECT_THAT(failures({pytest("exit", "-v --color=yes") + pytest("no", "-k fine"),
                        pytest("exit", ""), pytest("segv", ""), pytest("segv", "-v 2>&1"),
                        pytest("segv", "-q"), pytest("exit", "-q"),
                        pytest("interrupt", "-v --junitxml=r.xml"), pytest("stop", "-v"),
                        pytest("import", ""), pytest("no", "--collect-only") + pytest("no", "")},
                       ", results: 'r.x*'"),
              ElementsAre(dies, "test_a", dies, dies, dies, "(pytest did not finish)", dies, dies,
                          "test_a", ""));
}

TEST_F(FailedRuns, QuietPytestWhoseExitCodeIsLost) {
  write("conftest.py", R"(import atexit, os
if os.environ["HOW"] == "early": os.kill(os.getpid(), 9)
if os.environ["HOW"] == "atexit": atexit.register(os.abort)
)");
  write("test_a.py", R"(import os
def test_first():
    if os.environ["HOW"] == "first": os._exit(0)
def test_second():
    if os.environ["HOW"] == "kill": os.kill(os.getpid(), 9)
)");
  const std::string start = "export PYTEST_DISABLE_PLUGIN_AUTOLOAD=1\n";
  const std::string died = "(pytest did not finish)";
  EXPECT_THAT(failures({start + "HOW=kill pytest -q | tee log; echo done",
                        start + "HOW=no pytest -q; HOW=first pytest -q",
                        start + "HOW=early timeout 60 pytest -q > log || true",
                        start + "HOW=atexit pytest -q 2>&1 | tee log",
                        start + "HOW=no pytest -q > log\nif false; then pytest; fi",
                        start + "pytest --version; HOW=no pytest -qq; echo pip install pytest"}),
              ElementsAre(died, died, died, died, "", ""));
}

/// Programs that print nothing, as Catch2 2 and test-backend-ops with CSV may not have.
class SilentDeaths : public FailedRuns {
 protected:
  SilentDeaths() {
    write("../bin/die", "#!/bin/sh\nkill -$1 $$\n");
    write("../bin/test-backend-ops", "#!/bin/sh\n\"$@\"\n");
    write("../bin/inner.sh", "#!/bin/bash\ndie KILL | tee log\n");
    shell("chmod +x ../bin/die ../bin/test-backend-ops ../bin/inner.sh");
  }
};

TEST_F(SilentDeaths, FailTheGateWhereverTheScriptDropsTheStatus) {
  EXPECT_THAT(failures({"die KILL | tee log", "die TERM || true", "f() { die SEGV | tail -1; }; f",
                        "(cd . && die KILL | tee log)", "inner.sh", "x=$(die ABRT)",
                        "trap 'echo bye' EXIT; die KILL | tee log; exit 0", "die BUS & wait $!",
                        "sh -c 'die KILL | tee log'", "make -f - <<< 'a: ; -die SEGV'"}),
              testing::Each(kProgramDied));
  EXPECT_THAT(failures({"test-backend-ops false | tee log",
                        "timeout 0.1 test-backend-ops sleep 60 || true"}),
              testing::Each("(test-backend-ops did not finish)"));
}

TEST_F(SilentDeaths, AreSeenBehindFiltersAndInTheBackground) {
  write("../bin/unit_tests", "#!/bin/sh\nsleep 0.2; kill -KILL $$\n");
  write("../bin/pytest", "#!/bin/sh\n[ -z \"$2\" ] || echo '1 passed in 0.01s'\n");
  write("quiet.sh", "pytest -q . > log\n");
  EXPECT_THAT(failures({"x=$(die ABRT | sed 1d)", "readonly IFS; die KILL | tee log",
                        "unit_tests & wait", "pytest -q | tee log & wait",
                        "pytest -q . | tee log & wait", "source quiet.sh", "exec bash quiet.sh"}),
              ElementsAre(kProgramDied, kProgramDied, "(unit_tests did not finish)",
                          "(pytest did not finish)", "", "", ""));
}

TEST_F(SilentDeaths, AreSeenInSubshellsAndBehindVariables) {
  write("../bin/unit_tests", "#!/bin/sh\nexit 1\n");
  EXPECT_THAT(failures({"(cd . && unit_tests) | tee log", "(cd . && unit_tests) || true",
                        "f() { unit_tests; }; f 2>&1 | tee log",
                        "for each in unit_tests; do \"$each\" | tee log; done",
                        "each=unit_tests; timeout 60 ${each} || true"}),
              testing::Each("(unit_tests did not finish)"));
  // A subshell in the background still becomes its program.
  write("../bin/test_server", "#!/bin/sh\necho $$ > pid\n");
  EXPECT_THAT(failures({"(cd . && test_server) & wait; [ $! = $(cat pid) ] || die ABRT"}),
              ElementsAre(""));
}

TEST_F(SilentDeaths, AreSeenThoughSomethingElseSetsBashEnv) {
  write("../home/.bash_profile",
        cat("export BASH_ENV=/dev/null PATH=", shell_quote(environment["PATH"]), '\n'));
  write(".github/heddle.yml", "jobs: {test: {fail-on: test}}");
  for (const char* steps :
       {"\n- run: printenv BASH_ENV | sed s/^/BASH_ENV=/ >> $GITHUB_ENV\n- run: die ABRT | tee log",
        "\n- {shell: 'bash -el {0}', run: die ABRT | tee log}"}) {
    write_steps(steps);
    EXPECT_THAT(heddle("run").out, HasSubstr("it was ended by SIGABRT")) << steps;
  }
}

TEST_F(SilentDeaths, AreNotSeenInOrdinaryIdioms) {
  EXPECT_THAT(
      failures({"yes | head -1; timeout 0.05 sleep 60; timeout -s KILL 0.05 sleep 60",
                "sleep 60 & kill -9 $!; wait $!; sh -c 'sleep 60 & kill -9 $!; wait $!'",
                "sleep 60 & trap \"kill -9 $!; wait $!; true\" EXIT; test-backend-ops true",
                "false; test-backend-ops true | cat; test -e nothing; git nothing; (exit 3)",
                "command -v pytest; test-backend-ops false --list-ops",
                "(exec python3 -c 'import subprocess; subprocess.run([\"inner.sh\"])')"}),
      testing::Each(""));
}

TEST_F(SilentDeaths, AreLookedForOnlyUnderTheGateAndWithoutChangingTheScript) {
  write("own.sh", "own=kept\n");
  write_workflow(R"yaml(on: push
env: {BASH_ENV: $GITHUB_WORKSPACE/own.sh}
jobs:
  test:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - run: |
          exec >> "$TRACE" 2>&1; set -ux
          false | true; echo "${PIPESTATUS[@]}" $own; echo $_
          g() { :; }; f() { trap 'echo returned' RETURN; g; }; f
      - run: die KILL | tee log
)yaml");
  commit();
  EXPECT_EQ(heddle("run").code, 0);
  EXPECT_THAT(heddle("show").out, Not(HasSubstr("did not get")));
  const auto plain = trace();
  EXPECT_THAT(plain, testing::Contains("1 0 kept"));
  write("../trace", "");
  write(".github/heddle.yml", "jobs: {test: {fail-on: test}}");
  EXPECT_THAT(heddle("run").out, HasSubstr("SIGKILL, at or just after the command die"));
  EXPECT_THAT(trace(), testing::UnorderedElementsAreArray(plain));
}

TEST_F(FailedRuns, AReportThatWasNeverWrittenFailsTheGate) {
  const auto jobs = run({"true", "echo '<testsuite><testcase name=\"a\"/></testsuite>' > r.xml"},
                        ", results: ['*.xml', 'asan.*']");
  ASSERT_EQ(jobs.size(), 2U);
  EXPECT_EQ(jobs[0]["result"].string(), "failure");
  EXPECT_EQ(jobs[1]["result"].string(), "success");
  EXPECT_THAT(outcome.out, HasSubstr("no file matches \"*.xml\""));
}

TEST_F(FailedRuns, FindingsPastTheLimitFailTheGateThatNeedsThem) {
  write_steps("\n- run: seq -f 'a.c:%.0f:1:' 1001 | sed 's/$/ warning:/; s/$/ unused/'");
  write(".github/heddle.yml", "jobs: {test: {fail-on: new}}");
  commit();
  EXPECT_THAT(heddle("run").out, HasSubstr("too many findings to judge them all"));
}

TEST_F(FailedRuns, LinkersAndCompilerDrivers) {
  write("a.c", "int f(void);\nint main(void) { return f(); }\n");
  write("b.c", "int main(void) { return 0; }\n");
  write("c.s", "no such instruction\n");
  EXPECT_THAT(findings({"gcc -g a.c", "gcc a.c", "gcc b.c -lnope", "gcc -c b.c; gcc b.o b.o",
                        "gcc b.c -Wl,--nope", "gcc -fdiagnostics-color=always -fnope b.c",
                        "gcc -c c.s", "make nothing"}),
              ElementsAre("linker undefined-symbol a.c:2", "linker undefined-symbol",
                          "linker missing-library", "linker duplicate-symbol", "linker error",
                          "compiler error", "assembler error c.s:1", "make error"));
  EXPECT_THAT(outcome.out, HasSubstr("a.c:2: undefined-symbol: undefined reference to"));
}

TEST_F(FailedRuns, CMake) {
  write("CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.20)\nproject(p NONE)\nmessage(WARNING slow)\n"
        "find_package(Nope REQUIRED)\n");
  EXPECT_THAT(
      findings({"cmake -B build", "cmake -S nowhere", "cmake --build nowhere", "cmake --build ."}),
      ElementsAre("cmake error CMakeLists.txt:4", "cmake error", "cmake error", "cmake error"));
  EXPECT_THAT(outcome.out,
              HasSubstr("CMakeLists.txt:4: error: By not providing \"FindNope.cmake\""));
}

TEST_F(FailedRuns, ACompilerThatIsMissing) {
  write("Makefile", "a: ; nvcc-99 -c a.cu\nb: ; cd . && /nowhere/hipcc a.cu\n");
  write("build.ninja", "rule cuda\n  command = nvcc-99 -c a.cu\nbuild a.o: cuda\n");
  const std::string nvcc = "nvcc missing-program";
  EXPECT_THAT(findings({"nvcc-99 -c a.cu", "/nowhere/bin/nvcc", "make a", "ninja", "make b",
                        "cat gcc; cd nvcc; no-such-program"}),
              ElementsAre(nvcc, nvcc, nvcc, nvcc, "compiler missing-program", ""));
}

TEST_F(FailedRuns, CudaTools) {
  const auto nvcc = get_variable("HEDDLE_TEST_NVCC");
  if (nvcc.empty()) GTEST_SKIP() << "there is no nvcc";
  write("k.cu", "__global__ void k() { asm(\"nope;\"); }\n");
  write("big.cu",
        "__global__ void k(char* o) { __shared__ char s[99999]; s[*o] = 1; *o = s[o[1]]; }\n");
  write(
      "wide.cu",
      "struct S { char bytes[99999]; };\n__global__ void k(S s, char* o) { *o = s.bytes[*o]; }\n");
  const auto command = shell_quote(nvcc);
  EXPECT_THAT(findings({command + " -arch=compute_10 -c k.cu", command + " -cubin k.cu",
                        command + " -cubin big.cu", command + " -cubin wide.cu"}),
              ElementsAre("nvcc error", "ptxas error", "ptxas error", "nvcc error wide.cu:2"))
      << outcome.log();
  EXPECT_THAT(outcome.out, HasSubstr("error: Unsupported gpu architecture"));
}

}  // namespace
}  // namespace heddle::test
