// The workflows of examples/matmul, with the real compilers, on the CPU back end.

#include "rigs/cmake_project.h"
#include "rigs/example_project.h"
#include "rigs/fleet_rig.h"
#include "rigs/slack_stand_in.h"

namespace heddle::test {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::SizeIs;
using testing::UnorderedElementsAre;

constexpr auto kJobs = R"jq(.jobs[] | "\(.name) \(.result)")jq";
constexpr auto kTests = R"jq(.jobs[].tests.cases[] | "\(.name) \(.status)")jq";
constexpr auto kFindings = R"jq(.jobs[].findings[] | "\(.tool) \(.kind) \(.file):\(.line)")jq";

class Examples : public testing::Test, public CMakeProject {
 protected:
  Examples() {
    copy_example(*this, ".");
    commit();
  }

  Outcome run(std::string_view workflow, std::string_view flags) const {
    return heddle(cat("run -W .github/workflows/", workflow, ".yml ", flags));
  }
};

TEST_F(Examples, PassTheStrictCheck) {
  const auto outcome = heddle("check --strict");
  EXPECT_EQ(outcome.code, 0);
  EXPECT_EQ(outcome.log(), "No problems in 7 files.\n");
}

TEST_F(Examples, WithoutAnArchitectureTheBuildSaysWhatToDo) {
  EXPECT_THAT(run("transport", "workflow_dispatch -P gpu=-self-hosted").log(),
              HasSubstr("No architecture is known. Set the variable ARCH"));
}

TEST_F(Examples, TransportRunsForALabelledPullRequest) {
  environment["CMAKE_GENERATOR"] = "Unix Makefiles";  // as on a machine without Ninja
  ASSERT_EQ(run("transport", "pull_request --var ARCH=cpu").code, 0);
  EXPECT_THAT(shown(*this, kJobs), ElementsAre("transport skipped"));

  const auto outcome = run("transport", "pull_request --pr-label gpu --var ARCH=cpu");
  ASSERT_EQ(outcome.code, 0) << outcome.log();
  EXPECT_THAT(shown(*this, kTests), ElementsAre("transport.offsets passed", "transport.rows passed",
                                                "transport.streams passed"));
  EXPECT_THAT(shown(*this, kFindings), IsEmpty());
  EXPECT_THAT(shown(*this, ".jobs[].benchmarks[].name"),
              UnorderedElementsAre("CPU0/CPY_host_to_device", "CPU0/CPY_pinned_to_device",
                                   "CPU0/CPY_device_to_host", "CPU0/CPY_device_to_pinned",
                                   "CPU0/CPY_device_to_device"));
}

TEST_F(Examples, MulMatFailsOnASlowdownAndOnEachMissingBarrier) {
  environment["CMAKE_CXX_COMPILER_LAUNCHER"] = "ccache";
  auto outcome = run("mul-mat", "");
  ASSERT_EQ(outcome.code, 3) << outcome.log();
  EXPECT_THAT(shown(*this, ".jobs[] | select(.host == null).matrix.arch"),
              ElementsAre("sm_80", "sm_90", "gfx942", "gfx1201"));
  EXPECT_THAT(shown(*this, kTests),
              AllOf(SizeIs(9),
                    Contains("CPU0/MUL_MAT_f32_37x53x1x1_f16_129x37x1x1_f16_129x53x1x1 passed")));

  // Every figure becomes a thousand times larger, which no noise can hide.
  shell("sed -i s/std::micro/std::nano/ device/program.cpp");
  outcome = run("mul-mat", "pull_request --var ARCH=cpu");
  EXPECT_EQ(outcome.code, 1) << outcome.log();
  EXPECT_THAT(shown(*this, ".jobs[].gate_failures[]"),
              ElementsAre("3 benchmark regressions (fail-on: regression)"));

  for (const char* barrier : {"1", "2"}) {
    shell(
        cat("git checkout -q . && sed -zi 's/__syncthreads();//", barrier, "' mul_mat/mul_mat.cu"));
    EXPECT_EQ(run("mul-mat", "pull_request --var ARCH=cpu").code, 1);
    EXPECT_THAT(shown(*this, kTests),
                Contains("CPU0/MUL_MAT_f32_37x53x1x1_f16_129x37x1x1_f16_129x53x1x1 failed"));
  }
}

TEST_F(Examples, AJobCompilesOnlyForItsGpuAndFailsIfThatIsNotThere) {
  SKIP_WITHOUT_GPU_TOOLCHAINS();
  write("../home/.config/heddle/config.yml", "hosts: {local: {gpus: [{id: GPU-a, arch: sm_89}]}}");
  const auto outcome = run("transport", "workflow_dispatch");
  EXPECT_EQ(outcome.code, 1);
  EXPECT_THAT(outcome.log(), HasSubstr("CUDA cannot find a GPU: "));
  shell(R"sh(find ~/.cache/heddle/work -name bandwidth -type f -exec cp {} .. ';')sh");
  EXPECT_EQ(nvidia_code_in("../bandwidth"), "sm_89.cubin");
}

TEST_F(Examples, TheSuperbuildCompilesForExactlyTheArchitecturesThatItNames) {
  SKIP_WITHOUT_GPU_TOOLCHAINS();
  const auto outcome = run("superbuild", "--var CLANG_TIDY=clang-tidy-19");
  ASSERT_EQ(outcome.code, 0) << outcome.log();
  EXPECT_THAT(shown(*this, kJobs), UnorderedElementsAre("cpu success", "cuda success",
                                                        "hip success", "summary success"));
  EXPECT_THAT(shown(*this, kTests), AllOf(SizeIs(4), Contains("mul_mat.odd_shapes passed")));
  EXPECT_THAT(shown(*this, kFindings), IsEmpty());

  ASSERT_EQ(heddle("artifacts -o ../programs").code, 0);
  EXPECT_EQ(nvidia_code_in("../programs/programs-cuda/mul_mat/mul_mat_ops"),
            "sm_80.cubin sm_90.cubin");
  EXPECT_EQ(amd_code_in("../programs/programs-hip/mul_mat/mul_mat_ops"), "gfx1030 gfx90a");
}

TEST_F(Examples, TheSuperbuildsSummaryFailsOnAFindingOfClangTidy) {
  write("device/cpu.cpp", "double half(int whole) {\n  return whole / 2;\n}\n");
  write("device/CMakeLists.txt", "add_library(device cpu.cpp)\n");
  shell("sed -i 's/\"transport;mul_mat\"/\"\"/' CMakeLists.txt");
  const auto outcome =
      run("superbuild",
          "--var CLANG_TIDY=clang-tidy-19 --skip-step Build --skip-step actions/upload-artifact");
  EXPECT_EQ(outcome.code, 1);
  EXPECT_THAT(shown(*this, kFindings),
              ElementsAre("clang-tidy bugprone-integer-division device/cpu.cpp:2"))
      << outcome.log();
  EXPECT_THAT(shown(*this, kJobs), UnorderedElementsAre("cpu failure", "cuda success",
                                                        "hip success", "summary failure"));
}

TEST_F(Examples, TheExtensionAgreesWithTorchMatmul) {
  SKIP_WITHOUT_GPU_TOOLCHAINS();
  const auto outcome = run("torch", "workflow_dispatch --var ARCH=cpu --var PYTHON=" +
                                        shell_quote(get_variable("HEDDLE_TEST_TORCH_PYTHON")));
  ASSERT_EQ(outcome.code, 0) << outcome.log();
  EXPECT_THAT(shown(*this, kTests), ElementsAre("torch.agrees_with_matmul passed"));
  EXPECT_THAT(outcome.log(), HasSubstr("Ran 4 tests"));
}

TEST_F(Examples, TheExtensionBuildsAndImportsForBothVendors) {
  SKIP_WITHOUT_GPU_TOOLCHAINS();
  for (const auto& [preset, arch] : StringMap{{"cuda", "sm_90"}, {"hip", "gfx90a"}}) {
    succeeds(cat(
        "HEDDLE_GPU_ARCHS=", arch, " cmake --preset ", preset, " -B ", preset,
        R"( '-DMATMUL_COMPONENTS=mul_mat;torch' -DPython_EXECUTABLE="$HEDDLE_TEST_TORCH_PYTHON")",
        " && cmake --build ", preset, " --target matmul_torch"));
    EXPECT_EQ(python(preset + "/torch", "matmul_torch", "matmul_torch.backend.lower()"), preset);
  }
  EXPECT_EQ(nvidia_code_in("cuda/torch/*.so"), "sm_90.cubin");
  EXPECT_EQ(amd_code_in("hip/torch/*.so"), "gfx90a");
  // An older PyTorch has the extension compiled with the older std::string, and the libraries not.
  EXPECT_THAT(
      shell("nm -Cu cuda/torch/CMakeFiles/*/extension.cpp.o | grep -E ' (device::|mul_mat)'"),
      AllOf(HasSubstr("device::backend"), Not(HasSubstr("cxx11"))));
}

/// The provider's instance is a real sshd.
class RentedExample : public FleetRig {
 protected:
  Outcome sanitize(const SlackStandIn& slack, std::string_view flags) {
    copy_example(*this, ".");
    configure(cat("providers: {cloud: {", install_provider(), "}}\n"));
    auto outcome = heddle(cat(
        "run -W .github/workflows/sanitize.yml --var ARCH=cpu -s SLACK_WEBHOOK=", slack.webhook(),
        ' ', flags));
    EXPECT_THAT(trace(), ElementsAre("start single-h100", "stop"));
    EXPECT_THAT(instances(), IsEmpty());
    return outcome;
  }
};

TEST_F(RentedExample, IsCleanUnderValgrindAndTellsNobody) {
  const SlackStandIn slack(*this);
  const auto outcome = sanitize(slack, "schedule");
  ASSERT_EQ(outcome.code, 0) << outcome.log();
  EXPECT_THAT(shown(*this, ".jobs[].checked[]"), ElementsAre("valgrind"));
  EXPECT_THAT(shown(*this, kTests), Contains(testing::EndsWith(".valgrind passed")).Times(4));
  EXPECT_THAT(slack.take_requests(), IsEmpty());
}

TEST_F(RentedExample, ThePlantedWriteEndsInAFindingANotificationAndNoInstance) {
  const SlackStandIn slack(*this);
  const auto outcome = sanitize(slack, "workflow_dispatch --input plant-overrun=true");
  EXPECT_EQ(outcome.code, 1) << outcome.log();
  const auto line =
      shell("grep -nF 'outputs[shape.n * shape.m] =' mul_mat/mul_mat.cu | cut -d: -f1");
  EXPECT_THAT(shown(*this, kFindings),
              ElementsAre("valgrind invalid-write mul_mat/mul_mat.cu:" + line));
  const auto requests = slack.take_requests();
  ASSERT_THAT(requests, SizeIs(1));
  EXPECT_THAT(requests[0]["body"].string(),
              HasSubstr("The sanitizers: failure. Stopping the instance: success."));
}

}  // namespace
}  // namespace heddle::test
