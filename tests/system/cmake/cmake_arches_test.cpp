#include "rigs/cmake_project.h"

namespace heddle::test {
namespace {

using testing::AllOf;

class CMakeGpuArches : public testing::Test, public CMakeProject {
 protected:
  /// Calls the function under `cmake -P`. `prefix` is the command line up to that option.
  [[nodiscard]] Outcome call(std::string_view arguments, std::string_view prefix = "cmake") const {
    write("call.cmake", cat("include(cmake/utils.cmake)\nheddle_gpu_arches(out LANGUAGE ",
                            arguments, ")\nmessage(\"=${out}=\")\n"));
    return attempt(cat(prefix, " -P call.cmake"));
  }

  /// The result, or else all that was printed beside it.
  [[nodiscard]] std::string arches(std::string_view arguments,
                                   std::string_view prefix = "cmake") const {
    const auto out = call(arguments, prefix).out;
    return out.starts_with('=') ? split(out, '=')[1] : out;
  }

  [[nodiscard]] std::string refusal(std::string_view arguments) const {
    const auto outcome = call(arguments);
    EXPECT_NE(outcome.code, 0) << arguments;
    return outcome.out;
  }
};

TEST_F(CMakeGpuArches, ReadsEachWayOfWritingThem) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"CUDA REQUESTED 8.0 9.0a SUPPORTED 8.0 9.0", "80-real;90a-real"},
      {R"(CUDA REQUESTED "8.0 9.0a" SUPPORTED "7.5;8.0;9.0")", "80-real;90a-real"},
      {R"(CUDA REQUESTED " 8.0,\t8.6;;8.0\r\n")", "80-real;86-real"},
      {"CUDA REQUESTED 9.0a+PTX SUPPORTED 9.0", "90a-real;90a-virtual"},
      {"CUDA REQUESTED 10.0f 12.0+ptx SUPPORTED 10.0 12.0", "100f-real;120-real;120-virtual"},
      {"CUDA REQUESTED sm_90 sm86 SUPPORTED 86 sm_90 gfx942", "90-real;86-real"},
      {"CUDA REQUESTED 80-real 90-virtual", "80-real;90-virtual"},
      {"CUDA REQUESTED 8 9a 10f 11 12+PTX",
       "80-real;90a-real;100f-real;110-real;120-real;120-virtual"},
      {"CUDA REQUESTED 12 12.0 12a 120-real SUPPORTED 12", "120-real;120a-real"},
      {"CUDA REQUESTED Hopper", "90-real;90-virtual"},
      {"CUDA REQUESTED all SUPPORTED 8.0 8.6", "80-real;86-real;80-virtual"},
      {"CUDA REQUESTED all-major SUPPORTED 10.0 7.5 8.0 8.6",
       "75-real;80-real;100-real;100-virtual"},
      {"CUDA REQUESTED Maxwell Ampere+Tegra", "50-real;52-real;52-virtual;87-real"},
      {"CUDA REQUESTED Ampere+PTX", "80-real;80-virtual;86-real;86-virtual"},
      {"CUDA SUPPORTED 8.0 9.0", "80-real;90-real"},
      {"HIP REQUESTED gfx90a:xnack- gfx90a:xnack+ SUPPORTED gfx90a", "gfx90a:xnack-;gfx90a:xnack+"},
      {"HIP REQUESTED gfx942:sramecc+:xnack-", "gfx942:sramecc+:xnack-"},
      {"HIP REQUESTED gfx94X-dcgpu gfx950-dcgpu", "gfx942;gfx950"},
      {"HIP REQUESTED gfx94X SUPPORTED gfx940 gfx942", "gfx940;gfx942"},
      {"HIP REQUESTED gfx1201 SUPPORTED gfx120X-all 9.0", "gfx1201"},
      {"HIP REQUESTED gfx115X-igpu", "gfx1150;gfx1151;gfx1152;gfx1153"},
      {"HIP REQUESTED gfx11-generic amdgcnspirv", "gfx11-generic;amdgcnspirv"}};
  for (const auto& [arguments, expected] : cases) EXPECT_EQ(arches(arguments), expected);
}

TEST_F(CMakeGpuArches, KeepsTheSuffixesOfTheProjectsList) {
  EXPECT_EQ(arches("CUDA SUPPORTED 8.0+PTX 9.0a"), "80-real;80-virtual;90a-real");
  EXPECT_EQ(arches("CUDA REQUESTED all SUPPORTED 9.0a"), "90a-real");
  EXPECT_EQ(arches("HIP SUPPORTED gfx90a:xnack-"), "gfx90a:xnack-");
  environment["HEDDLE_GPU_ARCHS"] = "sm_90";
  EXPECT_EQ(arches("CUDA SUPPORTED 8.0 9.0a"), "90a-real");
  EXPECT_EQ(arches("CUDA SUPPORTED 9.0 9.0a"), "90-real");
  environment["HEDDLE_GPU_ARCHS"] = "gfx90a";
  EXPECT_EQ(arches("HIP SUPPORTED gfx90a:xnack- gfx90a:xnack+"), "gfx90a:xnack-;gfx90a:xnack+");
}

TEST_F(CMakeGpuArches, KeepsTheWiderOfTwoThatTheCompilerRefusesTogether) {
  EXPECT_THAT(
      call("CUDA REQUESTED 10.0+PTX 10.0a 10.0f").out,
      AllOf(HasSubstr("10.0 (10.0f covers it)"), HasSubstr("=100-virtual;100a-real;100f-real=")));
  EXPECT_THAT(call("HIP REQUESTED gfx90a:xnack- gfx90a").out,
              AllOf(HasSubstr("gfx90a:xnack- (gfx90a covers it)"), HasSubstr("=gfx90a=")));
}

TEST_F(CMakeGpuArches, ForgetsARequestThatFailed) {
  write_lists(R"(heddle_gpu_arches(out LANGUAGE HIP SUPPORTED gfx90a gfx942)
message("=${out}="))",
              "NONE");
  succeeds("HEDDLE_GPU_ARCHS=gfx942 cmake -B build");
  EXPECT_THAT(fails("HEDDLE_GPU_ARCHS=gfx1201 cmake -B build"),
              HasSubstr("Ask for another with CMAKE_HIP_ARCHITECTURES"));
  EXPECT_THAT(succeeds("cmake -B build"), HasSubstr("=gfx942="));
}

TEST_F(CMakeGpuArches, GivesWhatTheManualSays) {
  const auto rows =
      split(shell("sed -n '/^| Requested /,/^$/p' \"$REPOSITORY/docs/guides/cmake.md\" | grep '`'"),
            '\n');
  ASSERT_GT(rows.size(), 5U);
  for (const auto& row : rows) {
    const auto cells = split(row, '`');
    EXPECT_EQ(arches(cat(contains(row, "gfx") ? "HIP" : "CUDA", " REQUESTED ", cells[1])),
              cells[3]);
  }
}

TEST_F(CMakeGpuArches, NamesWhatItDropsAndHowToKeepIt) {
  EXPECT_THAT(call("CUDA REQUESTED 8.0 12.0a gfx942 SUPPORTED 8.0 9.0").out,
              AllOf(HasSubstr("CMake Warning"), HasSubstr("12.0a (not supported by the project)"),
                    HasSubstr("gfx942 (not for CUDA)"), HasSubstr("HEDDLE_GPU_EXTRA_CUDA_ARCHS"),
                    HasSubstr("=80-real=")));
  EXPECT_THAT(call("HIP REQUESTED gfx120X-all SUPPORTED gfx1201").out,
              AllOf(HasSubstr("gfx1200 (not supported"), HasSubstr("=gfx1201=")));
  EXPECT_EQ(arches("CUDA REQUESTED 12.0a SUPPORTED 9.0",
                   "cmake '-DHEDDLE_GPU_EXTRA_CUDA_ARCHS=10.0 12.0'"),
            "120a-real");
  EXPECT_EQ(arches("HIP REQUESTED gfx1151 SUPPORTED gfx90a",
                   "cmake -DHEDDLE_GPU_EXTRA_HIP_ARCHS=gfx1151"),
            "gfx1151");
}

TEST_F(CMakeGpuArches, FailsWithACauseAndARemedy) {
  EXPECT_THAT(refusal("CUDA REQUESTED 10.0 SUPPORTED 8.0 9.0"),
              AllOf(HasSubstr("no usable CUDA architecture"), HasSubstr("supports: 8.0 9.0"),
                    HasSubstr("HEDDLE_GPU_EXTRA_CUDA_ARCHS")));
  EXPECT_THAT(refusal("HIP REQUESTED gfx1201 SUPPORTED gfx90a"),
              AllOf(HasSubstr("gfx1201"), HasSubstr("HEDDLE_GPU_EXTRA_HIP_ARCHS")));
  EXPECT_THAT(refusal("HIP REQUESTED gfx942 SUPPORTED 9.0"),
              AllOf(HasSubstr("supports: nothing for HIP"), HasSubstr("in the project's call")));
  for (const char* word : {"h100", "0", "8.", "9.0b", "1.2", "sm_12", "compute_10", "12-real",
                           "sm_9", "gfx", "gfx77X-all"}) {
    EXPECT_THAT(refusal(cat("CUDA REQUESTED 8.0 ", word)),
                HasSubstr(cat('"', word, "\", from the call, is not a GPU architecture")));
  }
  EXPECT_THAT(refusal("CUDA REQUESTED 8.0 SUPPORTED eight"), HasSubstr("\"eight\", among the"));
  EXPECT_THAT(refusal("CUDA REQUESTED native"), HasSubstr("a script does not look at this"));
  EXPECT_THAT(refusal("HIP"), HasSubstr("Set CMAKE_HIP_ARCHITECTURES, or HEDDLE_GPU_ARCHS"));
  EXPECT_THAT(refusal("SYCL REQUESTED 8.0"), HasSubstr("Give CUDA or HIP"));
  EXPECT_THAT(refusal("CUDA REQUEST 8.0"), HasSubstr("does not take \"REQUEST 8.0\""));
}

TEST_F(CMakeGpuArches, TakesTheUsualVariablesBeforeTheLease) {
  environment["HEDDLE_GPU_ARCHS"] = "sm_90,sm_86";
  EXPECT_EQ(arches("CUDA"), "90-real;86-real");
  EXPECT_EQ(arches("CUDA REQUESTED 7.5"), "75-real");
  EXPECT_EQ(arches("CUDA", "TORCH_CUDA_ARCH_LIST= cmake"), "90-real;86-real");
  EXPECT_EQ(arches("CUDA", "CUDAARCHS=89-real cmake"), "89-real");
  EXPECT_EQ(arches("CUDA", "TORCH_CUDA_ARCH_LIST='8.0;8.9' cmake"), "80-real;89-real");
  EXPECT_EQ(arches("CUDA", "TORCH_CUDA_ARCH_LIST=8.0 cmake -DCMAKE_CUDA_ARCHITECTURES=75-real"),
            "75-real");
  EXPECT_THAT(refusal("HIP"), AllOf(HasSubstr("HEDDLE_GPU_ARCHS"), HasSubstr("(not for HIP)")));

  environment["HEDDLE_GPU_ARCHS"] = "gfx942";
  EXPECT_EQ(arches("HIP"), "gfx942");
  EXPECT_EQ(arches("HIP", "cmake -DAMDGPU_TARGETS=gfx908"), "gfx908");
  EXPECT_EQ(arches("HIP", "PYTORCH_ROCM_ARCH=gfx90a cmake -DGPU_TARGETS=gfx908"), "gfx90a");
  EXPECT_EQ(arches("HIP", "cmake -DCMAKE_HIP_ARCHITECTURES=gfx1030"), "gfx1030");
}

TEST_F(CMakeGpuArches, DropsWhatTheCompilerLacks) {
  SKIP_WITHOUT_GPU_TOOLCHAINS();
  const auto* const with_nvcc = "cmake -DCMAKE_CUDA_COMPILER=\"$HEDDLE_TEST_NVCC\"";
  EXPECT_THAT(call("CUDA REQUESTED 3.0 8.0a 9.0a", with_nvcc).out,
              AllOf(HasSubstr("3.0 (the compiler does not have it), 8.0a (the compiler"),
                    HasSubstr("=90a-real=")));
  EXPECT_THAT(arches("CUDA REQUESTED all-major", with_nvcc), HasSubstr(";80-real;90-real"));
  EXPECT_THAT(call("CUDA REQUESTED 7.0 7.5", "cmake -DCMAKE_CUDA_COMPILER_VERSION=13.0.88").out,
              AllOf(HasSubstr("7.0 (the compiler does not have it)"), HasSubstr("=75-real=")));
  EXPECT_THAT(call("CUDA REQUESTED all-major SUPPORTED 7.0 7.5 8.0 8.6",
                   "cmake -DCMAKE_CUDA_COMPILER_VERSION=13.0.88")
                  .out,
              HasSubstr("=75-real;80-real;80-virtual="));
  EXPECT_EQ(arches("CUDA REQUESTED 7.0", "cmake -DCMAKE_CUDA_COMPILER_VERSION=12.8"), "70-real");
}

// The flags are in the form that finding a CUDA build of PyTorch leaves behind.
TEST_F(CMakeGpuArches, TakesOverPyTorchsFlags) {
  write("call.cmake", R"(include(cmake/utils.cmake)
set(CMAKE_CUDA_ARCHITECTURES OFF)
set(CMAKE_CUDA_FLAGS "-O2 -gencode arch=compute_90a,code=sm_90a -gencode arch=compute_100f,code=sm_100f")
string(APPEND CMAKE_CUDA_FLAGS " -gencode=arch=compute_90,code=compute_90 -lineinfo")
override_gpu_arches(out CUDA "8.0;9.0;10.0")
message("=${out}=${CMAKE_CUDA_FLAGS}="))");
  EXPECT_THAT(succeeds("cmake -P call.cmake"),
              HasSubstr("=90a-real;100f-real;90-virtual=-O2 -lineinfo="));
  EXPECT_THAT(succeeds("HEDDLE_GPU_ARCHS=sm_80 cmake -P call.cmake"),
              HasSubstr("=80-real=-O2 -lineinfo="));
}

}  // namespace
}  // namespace heddle::test
