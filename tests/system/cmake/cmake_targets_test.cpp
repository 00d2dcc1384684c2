#include "rigs/cmake_project.h"

namespace heddle::test {
namespace {

using testing::AllOf;

/// A library in a folder of its own, and a program above it that knows nothing of GPUs.
class CMakeGpuTargets : public testing::Test, public CMakeProject {
 protected:
  void SetUp() override {
    SKIP_WITHOUT_GPU_TOOLCHAINS();
    write_lists(R"(set(CMAKE_CXX_STANDARD 17)
add_subdirectory(kernels)
add_executable(program main.cpp)
target_link_libraries(program PRIVATE kernels))");
    write("kernels/CMakeLists.txt", R"(function(add_kernels name)
  heddle_add_gpu_library(${name} SOURCES scale.cu DEFINITIONS FACTOR=2 [[TEXT="a\;\x41"]]
    CUDA_FLAGS -Xcompiler -fno-plt -Xcompiler -fwrapv -D "MORE=2 > 1" "$<$<BOOL:1>:-D;ONE=1>"
    HIP_FLAGS -D "MORE=2 > 1" -D ONE=1)
endfunction()
add_kernels(kernels))");
    write("kernels/scale.cu", R"(__global__ void scale(float* x) { x[threadIdx.x] *= FACTOR; }
static_assert(MORE && ONE);
void launch(float* x) { scale<<<1, 32>>>(x); })");
    write("main.cpp", R"(#include <cstdio>
#if HEDDLE_GPU_HIP
#include <hip/hip_runtime_api.h>
#define NAME_OF_SUCCESS hipGetErrorName(hipSuccess)
#else
#include <cuda_runtime_api.h>
#define NAME_OF_SUCCESS cudaGetErrorName(cudaSuccess)
#endif
static_assert(sizeof(TEXT) == 4 && TEXT[1] == ';' && TEXT[2] == 'A');
void launch(float*);
int main(int count, char**) { if (count > 1) launch(nullptr); std::puts(NAME_OF_SUCCESS); })");
  }

  std::string build(std::string_view configure) const {
    return succeeds(cat(configure, " -B build && cmake --build build"));
  }
};

class GpuLibrary : public CMakeGpuTargets, public testing::WithParamInterface<std::string> {
 protected:
  GpuLibrary() {
    if (GetParam() == "new") use_new_cmake();
  }
};

TEST_P(GpuLibrary, HasExactlyTheCudaCodeAskedFor) {
  const auto log = build("cmake '-DCMAKE_CUDA_ARCHITECTURES=30;8.0+PTX;9.0a'");
  EXPECT_THAT(log, AllOf(HasSubstr("3.0 (the compiler does not have it)"),
                         HasSubstr("back end CUDA (CMAKE_CUDA_ARCHITECTURES); toolkit NVIDIA "),
                         HasSubstr("80-real 80-virtual 90a-real (from CMAKE_CUDA_ARCHITECTURES)")));
  EXPECT_THAT(log, Not(HasSubstr("Policy CMP")));
  EXPECT_EQ(log.find("back end"), log.rfind("back end"));
  EXPECT_EQ(nvidia_code_in("build/kernels/libkernels.a"), "sm_80.cubin sm_80.ptx sm_90a.cubin");
  EXPECT_EQ(shell("build/program"), "cudaSuccess");

  build("HEDDLE_GPU_ARCHS=sm_86 cmake -U CMAKE_CUDA_ARCHITECTURES");
  EXPECT_EQ(nvidia_code_in("build/kernels/libkernels.a"), "sm_86.cubin");
  EXPECT_THAT(build("cmake"),
              AllOf(HasSubstr("86-real (from HEDDLE_GPU_ARCHS in the environment of "
                              "an earlier configure step)"),
                    HasSubstr("no work to do")));
}

TEST_P(GpuLibrary, IsBuiltForTheAmdGpuOfTheLease) {
  EXPECT_THAT(build("HEDDLE_GPU_ARCHS=gfx90a:xnack-,gfx1030 cmake"),
              HasSubstr("back end HIP (HEDDLE_GPU_ARCHS in the environment); toolkit Clang "));
  EXPECT_EQ(amd_code_in("build/program"), "gfx1030 gfx90a:xnack-");
  EXPECT_EQ(shell("build/program"), "hipSuccess");
  EXPECT_THAT(build("cmake"), AllOf(HasSubstr("back end HIP"), HasSubstr("no work to do")));
}

// Debian's hipcc comes to this by itself, where there is an nvcc and no plain clang++.
TEST_P(GpuLibrary, IsBuiltForAmdThoughHipccPrefersNvidia) {
  environment["HIP_PLATFORM"] = "nvidia";
  EXPECT_THAT(build("HEDDLE_GPU_ARCHS=gfx90a cmake"), HasSubstr("toolkit Clang "));
  EXPECT_EQ(amd_code_in("build/program"), "gfx90a");
}

INSTANTIATE_TEST_SUITE_P(CMake, GpuLibrary, testing::Values("system", "new"),
                         [](const auto& instance) { return instance.param; });

TEST_F(CMakeGpuTargets, TellARequestFromTheDefaultThatCMakeStored) {
  write_lists(R"(heddle_gpu_enable(SUPPORTED 7.5 8.6 9.0 gfx90a)
heddle_add_gpu_library(kernels SOURCES kernels/scale.cu)
message("=${HEDDLE_GPU_BACKEND}=${HEDDLE_GPU_ARCHITECTURES}="))",
              "CXX CUDA");
  EXPECT_THAT(succeeds("cmake -B build"), HasSubstr("=CUDA=75-real;86-real;90-real="));
  write("../bin/nvidia-smi", "#!/bin/sh\necho 8.6; echo 8.6\n");
  EXPECT_THAT(succeeds("cmake -B build"), HasSubstr("86-real (from this machine's GPUs)"));
  environment["HEDDLE_GPU_ARCHS"] = "sm_90";
  EXPECT_THAT(succeeds("cmake -B build"), HasSubstr("=CUDA=90-real="));
  EXPECT_THAT(succeeds("cmake -B build -DCMAKE_CUDA_ARCHITECTURES=75"),
              HasSubstr("=CUDA=75-real;75-virtual="));
}

// Debian's files, linked into the layout of /opt/rocm.
TEST_F(CMakeGpuTargets, UseTheRocmThatRocmPathNames) {
  const auto rocm = path("../rocm");
  write("../rocm/bin/hipcc",
        cat("#!/bin/sh\necho 'AMD clang version 99.0'; echo 'InstalledDir: ", rocm, "/llvm/bin'"));
  write("../rocm/llvm/bin/clang++", R"sh(#!/bin/sh
exec clang++-15 --rocm-path=/usr --rocm-device-lib-path="$(echo /usr/lib/*/amdgcn/bitcode)" "$@")sh");
  shell(
      R"sh(cd ../rocm; mkdir -p include lib/cmake/hip-lang; debian=/usr/lib/$(g++ -print-multiarch)
ln -s /usr/include/hip include; ln -s "$debian/libamdhip64.so" lib
echo 'set(_CMAKE_HIP_DEVICE_RUNTIME_TARGET "")' > lib/cmake/hip-lang/hip-lang-config.cmake)sh");
  environment["ROCM_PATH"] = rocm;
  EXPECT_THAT(build("cmake -DGPU_TARGETS=gfx908 -DCMAKE_HIP_COMPILER_ROCM_ROOT=\"$ROCM_PATH\""),
              HasSubstr(cat(" at ", rocm, "/llvm/bin/clang++; architectures gfx908")));
  EXPECT_THAT(shell("grep -E '^(CMAKE_HIP_FLAGS|HEDDLE_GPU_HIP_LIBRARY):' build/CMakeCache.txt"),
              AllOf(HasSubstr("CMAKE_HIP_FLAGS:STRING=\n"), HasSubstr(rocm + "/lib/libamdhip64")));
  EXPECT_EQ(amd_code_in("build/program"), "gfx908");
}

TEST_F(CMakeGpuTargets, AreTranslatedAgainByMakeWhenAHeaderChanges) {
  write_lists(
      R"(heddle_add_gpu_library(names HIPIFY SOURCES name.cpp INCLUDE_DIRECTORIES ../outside)
add_executable(program main.cpp)
target_link_libraries(program PRIVATE names))");
  write("main.cpp", "#include <cstdio>\nconst char* name();\nint main() { std::puts(name()); }");
  write("name.cpp",
        "\xEF\xBB\xBF#include <api/cuda.h>\r\n// caf\xE9\r\n"
        "const char* name() { return cudaGetErrorName(kError); }");
  write("../outside/api/cuda.h", "#pragma once\n#include <cuda_runtime.h>\n#include \"error.h\"\n");
  write("../outside/api/error.h", "#include \"cuda.h\"\nconstexpr auto kError = cudaSuccess;\n");
  build(
      "cmake -G 'Unix Makefiles' -DHEDDLE_GPU_BACKEND=HIP "
      "-DPython_EXECUTABLE=\"$HEDDLE_TEST_TORCH_PYTHON\"");
  EXPECT_EQ(shell("build/program"), "hipSuccess");
  EXPECT_THAT(succeeds("cmake --build build"), Not(HasSubstr("Translating")));

  write("../outside/api/error.h", "\nconstexpr auto kError = cudaErrorNotReady + mistake;\n");
  EXPECT_THAT(fails("cmake --build build"), HasSubstr(path("../outside/api/error.h:2:")));

  shell("rm ../outside/api/error.h");
  write("../outside/api/cuda.h", "#include <cuda_runtime.h>\n#define kError cudaErrorNotReady\n");
  EXPECT_EQ(shell("cmake --build build >&2; build/program"), "hipErrorNotReady");
}

}  // namespace
}  // namespace heddle::test
