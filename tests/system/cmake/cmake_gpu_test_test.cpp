#include "rigs/cmake_project.h"

namespace heddle::test {
namespace {

using testing::AllOf;
using testing::UnorderedElementsAre;

class CMakeGpuTests : public testing::Test, public CMakeProject {
 protected:
  void SetUp() override { SKIP_WITHOUT_GPU_TOOLCHAINS(); }

  void configure(std::string_view backend, std::string_view tests,
                 std::string_view options = "") const {
    write_lists(cat("enable_testing()\n", tests), "NONE");
    succeeds(cat("cmake -B build -DHEDDLE_GPU_BACKEND=", backend, ' ', options));
  }

  /// Two tests that report what they see, and that end only once both have started.
  void configure_pair(std::string_view backend) const {
    write("report", R"sh(#!/bin/sh
echo "${CUDA_VISIBLE_DEVICES-unset} ${HIP_VISIBLE_DEVICES-unset} ${ROCR_VISIBLE_DEVICES-unset}" >> "$TRACE"
until [ "$(wc -l < "$TRACE")" -ge 2 ]; do sleep 0.01; done)sh");
    configure(backend, R"(heddle_add_gpu_test(NAME a COMMAND ${CMAKE_SOURCE_DIR}/report TIMEOUT 60)
heddle_add_gpu_test(b COMMAND ${CMAKE_SOURCE_DIR}/report TIMEOUT 60))");
  }

  void write_spec(std::string_view first_id, std::string_view second_id) const {
    write("build/spec.json",
          cat(R"({"version": {"major": 1, "minor": 0}, "local": [{"gpus": [{"id": ")", first_id,
              R"("}, {"id": ")", second_id, R"("}]}]})"));
  }

  static constexpr const char* kWithSpec =
      "ctest --test-dir build -j2 --output-on-failure --resource-spec-file "
      "\"$PWD/build/spec.json\"";
};

TEST_F(CMakeGpuTests, ShareOutTheNvidiaGpusOfALease) {
  configure_pair("CUDA");
  write("../home/.config/heddle/config.yml", R"(hosts:
 local:
  gpus:
  - {id: GPU-aaaa, vendor: nvidia, model: L4, arch: sm_89}
  - {id: GPU-bbbb, vendor: nvidia, model: H100, arch: sm_90}
  - {id: GPU-cccc, vendor: nvidia, model: H100, arch: sm_90})");
  succeeds("\"$HEDDLE\" lease --gpus 2 --label h100 -- ctest --test-dir build -j2");
  EXPECT_THAT(trace(), UnorderedElementsAre("GPU-bbbb unset unset", "GPU-cccc unset unset"));
}

TEST_F(CMakeGpuTests, NarrowOnlyTheVariableThatHipObeys) {
  configure_pair("HIP");
  write_spec("0", "1");
  const auto seen = [&](std::string_view variables) {
    succeeds(cat(": > \"$TRACE\"; ", variables, ' ', kWithSpec));
    return shell("sort \"$TRACE\" | sed 's/^ /empty /' | paste -sd/");
  };
  EXPECT_EQ(seen(""), "unset 0 unset/unset 1 unset");
  EXPECT_EQ(seen("HIP_VISIBLE_DEVICES=3,5"), "unset 3 unset/unset 5 unset");
  EXPECT_EQ(seen("HIP_VISIBLE_DEVICES=3,5 CUDA_VISIBLE_DEVICES="), "empty 3 unset/empty 5 unset");
  EXPECT_EQ(seen("HIP_VISIBLE_DEVICES=3,5 CUDA_VISIBLE_DEVICES=3,5"),
            "unset 3 unset/unset 5 unset");
  EXPECT_EQ(seen("CUDA_VISIBLE_DEVICES=3,5"), "3 unset unset/5 unset unset");
  EXPECT_EQ(seen("ROCR_VISIBLE_DEVICES=GPU-a,GPU-b"), "unset unset GPU-a/unset unset GPU-b");
  EXPECT_EQ(seen("ROCR_VISIBLE_DEVICES=4,5,6 HIP_VISIBLE_DEVICES=2,0"),
            "unset 0 4,5,6/unset 2 4,5,6");
  EXPECT_THAT(fails(cat("HIP_VISIBLE_DEVICES= ", kWithSpec)), HasSubstr("List only visible GPUs"));
}

TEST_F(CMakeGpuTests, GetEachArgumentAsItWasWritten) {
  write("../bin/show", R"sh(#!/bin/sh
printf '<%s>' "$A" "$B" "$C" "$D" "$@" >> "$TRACE"; echo >> "$TRACE"; echo '== ERROR SUMMARY: 0')sh");
  configure("CPU",
            R"cmake(heddle_add_gpu_test(NAME "a test" VALGRIND VALGRIND_OPTIONS "" "--o=a;b" "["
  COMMAND show "" "a;b" "[" "c\\" "]" [[\; ${x} "]] CONFIGURATIONS $<1:g> ""
  ENVIRONMENT "A=[" "B=1;2" "C=\\" D=4))cmake",
            "-DHEDDLE_GPU_VALGRIND=\"$PWD/../bin/show\"");
  succeeds("ctest --test-dir build");
  const std::string variables = R"(<[><1;2><\><4>)";
  const std::string arguments = R"(<><a;b><[><c\><]><\; ${x} "><CONFIGURATIONS><g><>)";
  EXPECT_THAT(trace(),
              ElementsAre(variables + arguments,
                          AllOf(testing::StartsWith(variables),
                                testing::EndsWith("=yes><--o=a;b><[><show>" + arguments))));
}

TEST_F(CMakeGpuTests, LeaveTheEnvironmentAloneWithoutASpec) {
  configure_pair("CUDA");
  succeeds("CUDA_VISIBLE_DEVICES=3,1 ctest --test-dir build -j2");
  EXPECT_THAT(trace(), ElementsAre("3,1 unset unset", "3,1 unset unset"));
}

TEST_F(CMakeGpuTests, TakeSeveralGpusButNoneThatIsHidden) {
  configure("CUDA", R"(heddle_add_gpu_test(NAME both GPUS 2 ENVIRONMENT A=1 B=2
  COMMAND sh -c [[echo "$CUDA_VISIBLE_DEVICES $A$B $0" >> "$TRACE"; exit 0]] "two words"))");
  write_spec("0", "2");
  succeeds(kWithSpec);
  EXPECT_THAT(trace(), ElementsAre(testing::AnyOf("0,2 12 two words", "2,0 12 two words")));
  EXPECT_THAT(fails(cat("CUDA_VISIBLE_DEVICES=GPU-aaaa ", kWithSpec)),
              HasSubstr("has a GPU 2, and CUDA_VISIBLE_DEVICES is \"GPU-aaaa\""));
  write_spec("0", "second");
  EXPECT_THAT(fails(kWithSpec), HasSubstr("Number the GPUs from 0"));
}

TEST_F(CMakeGpuTests, FailUnderValgrindOnFindingsAlone) {
  write("fault.c", R"(#include <stdlib.h>
int main(int count, char** arguments) {
  char* bytes = malloc(8);
  bytes[arguments[1][0] == 'w' ? 8 : 0] = 1;
  if (arguments[1][0] != 'l') free(bytes);
  return arguments[1][0] == 's' ? 77 : 0;
})");
  shell("gcc -g fault.c -o ../bin/fault");
  configure("CPU", R"(foreach(kind clean write leak skip)
  heddle_add_gpu_test(NAME ${kind} COMMAND fault ${kind} VALGRIND SKIP_RETURN_CODE 77)
endforeach()
heddle_add_gpu_test(NAME child COMMAND sh -c "fault write || true" VALGRIND COMPUTE_SANITIZER))");
  const auto log = fails("ctest --test-dir build --output-on-failure");
  EXPECT_THAT(log,
              AllOf(HasSubstr("3 tests failed out of 10"), HasSubstr("write.valgrind (Failed)"),
                    HasSubstr("leak.valgrind (Failed)"), HasSubstr("child.valgrind (Failed)"),
                    HasSubstr("skip.valgrind (Skipped)"), HasSubstr("main (fault.c:4)")));
}

TEST_F(CMakeGpuTests, FailWhenComputeSanitizerNeverAttached) {
  configure("CUDA", R"(heddle_add_gpu_test(NAME idle COMMAND true COMPUTE_SANITIZER
  memcheck racecheck initcheck synccheck))",
            "-DHEDDLE_GPU_COMPUTE_SANITIZER=\"$HEDDLE_TEST_COMPUTE_SANITIZER\"");
  EXPECT_THAT(fails("ctest --test-dir build --output-on-failure"),
              AllOf(HasSubstr("4 tests failed out of 5"), HasSubstr("first instrumented API call"),
                    HasSubstr("not checked: compute-sanitizer never attached")));
  succeeds("cmake -B build -DHEDDLE_GPU_COMPUTE_SANITIZER=absent");
  EXPECT_THAT(fails("ctest --test-dir build --output-on-failure"),
              HasSubstr("not checked: there is no "));
}

// Without a GPU the real one has no verdict, so a stand-in prints those of its manual.
TEST_F(CMakeGpuTests, JudgeComputeSanitizerByItsSummary) {
  write("../bin/compute-sanitizer", "#!/bin/sh\necho \"$*\" >> \"$TRACE\"; echo \"$SAYS\"\n");
  configure("CUDA", "heddle_add_gpu_test(NAME t COMMAND true COMPUTE_SANITIZER)",
            "-DHEDDLE_GPU_COMPUTE_SANITIZER=\"$PWD/../bin/compute-sanitizer\"");
  const auto passes = [&](std::string_view line) {
    return attempt(cat("SAYS='========= ", line, "' ctest --test-dir build")).code == 0;
  };
  EXPECT_TRUE(passes("ERROR SUMMARY: 0 errors"));
  EXPECT_THAT(trace(), ElementsAre(AllOf(HasSubstr("--tool memcheck --error-exitcode 1"),
                                         HasSubstr("--leak-check full true"))));
  EXPECT_TRUE(passes("RACECHECK SUMMARY: 0 hazards displayed (0 errors, 0 warnings)"));
  EXPECT_FALSE(passes("ERROR SUMMARY: 32 errors"));
  EXPECT_FALSE(passes("RACECHECK SUMMARY: 1 hazard displayed (0 errors, 1 warning)"));
  EXPECT_FALSE(passes("COMPUTE-SANITIZER"));
}

}  // namespace
}  // namespace heddle::test
