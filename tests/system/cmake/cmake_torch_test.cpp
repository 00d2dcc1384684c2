#include "rigs/cmake_project.h"
#include "rigs/example_project.h"

namespace heddle::test {
namespace {

using testing::AllOf;

/// An extension whose two sources share a header, in which a test can ask more of PyTorch.
class CMakeTorchExtension : public testing::Test, public CMakeProject {
 protected:
  void SetUp() override {
    SKIP_WITHOUT_GPU_TOOLCHAINS();
    use_new_cmake();
    write_lists(R"(heddle_add_torch_extension(ops SOURCES ops.cpp scale.cu
  DEFINITIONS FACTOR=3 DESTINATION package PYTHON $ENV{HEDDLE_TEST_TORCH_PYTHON}))");
    write("common.h", R"(#if __has_include(<c10/cuda/impl/cuda_cmake_macros.h>)
#include <ATen/cuda/CUDAContext.h>
#define GPUS std::to_string(c10::cuda::device_count())
#else
#define GPUS "no"
#endif
)");
    write("scale.cu", R"(#include "common.h"
__global__ void scale(float* x) { x[threadIdx.x] *= FACTOR; }
void launch(float* x) { scale<<<1, 32>>>(x); })");
    write("ops.cpp", R"(#include "common.h"
#include <c10/core/Device.h>
#include <cuda_runtime_api.h>
#include <pybind11/pybind11.h>
PYBIND11_MODULE(TORCH_EXTENSION_NAME, module) {
  module.def("answer", [] {
    return c10::Device("cpu:0").str() + ' ' + cudaGetErrorName(cudaSuccess) + ' ' + GPUS + " GPUs";
  });
})");
  }

  [[nodiscard]] std::string answer_of_build(std::string_view arch) const {
    succeeds(cat("HEDDLE_GPU_ARCHS=", arch, " cmake -B build && cmake --build build"));
    shell("cmake --install build --prefix installed");
    return python("installed/package", "ops", "ops.answer()");
  }

  /// What the two compilers say of that header.
  [[nodiscard]] Strings failures_with(std::string_view header) const {
    write("common.h", cat("#include <", header, ">\n"));
    return {
        fails("ninja -C build $(ninja -C build -t targets all | grep -o '^CMakeFiles.*ops.cpp.o')"),
        fails(
            "ninja -C build $(ninja -C build -t targets all | grep -o '^CMakeFiles.*scale.cu.o')")};
  }
};

TEST_F(CMakeTorchExtension, ImportsWhenBuiltForCudaOrSaysThatItNeedsACudaBuild) {
  environment["CMAKE_CXX_COMPILER_LAUNCHER"] = path("launcher");
  write("launcher", "#!/bin/sh\necho launched >> \"$TRACE\"; exec \"$@\"\n");
  succeeds("HEDDLE_GPU_ARCHS=sm_89 cmake -B build && : > \"$TRACE\"");
  EXPECT_EQ(answer_of_build("sm_89"), "cpu:0 cudaSuccess no GPUs");
  EXPECT_EQ(nvidia_code_in("build/ops.*.so"), "sm_89.cubin");
  EXPECT_THAT(trace(), ElementsAre("launched"));

  EXPECT_THAT(failures_with("c10/cuda/CUDAStream.h"),
              testing::Each(AllOf(HasSubstr("HeddleGpu: ops needs a CUDA build of PyTorch"),
                                  HasSubstr("common.h:1"), HasSubstr("Install a CUDA build"))));
  EXPECT_THAT(failures_with("c10/core/Absent.h"),
              testing::Each(AllOf(HasSubstr("Absent.h"), Not(HasSubstr("HeddleGpu: ")))));
}

TEST_F(CMakeTorchExtension, ImportsWhenTranslatedToHipOrSaysThatItNeedsARocmBuild) {
  EXPECT_EQ(answer_of_build("gfx90a"), "cpu:0 hipSuccess no GPUs");
  EXPECT_EQ(amd_code_in("build/ops.*.so"), "gfx90a");
  EXPECT_THAT(failures_with("ATen/cuda/CUDAContext.h"),
              testing::Each(AllOf(HasSubstr("HeddleGpu: ops needs a ROCm build of PyTorch"),
                                  HasSubstr("lacks ATen/hip/HIPContext.h"))));
}

// A stand-in for PyTorch 2.13 and later, whose torch/all.h has this guard.
TEST_F(CMakeTorchExtension, GetsTheStandardThatPyTorchsHeadersAskFor) {
  write("site/torch/all.h", "#if __cplusplus < 202002L\n#error\n#endif\n");
  write("site/torch/__init__.py", R"(from types import SimpleNamespace
__version__, version, compiled_with_cxx11_abi = "2.13", SimpleNamespace(hip="", cuda=""), lambda: 1)");
  write("site/torch/utils/cpp_extension.py", R"(import os
COMMON_NVCC_FLAGS = COMMON_HIP_FLAGS = COMMON_HIPCC_FLAGS = []
include_paths = lambda: [os.environ["PYTHONPATH"]])");
  environment["PYTHONPATH"] = path("site");
  write("ops.cpp", "#include <torch/all.h>\n");
  succeeds("cmake -B build -DHEDDLE_GPU_BACKEND=CPU -DCMAKE_CXX_STANDARD=17");
  EXPECT_THAT(succeeds("ninja -C build -v CMakeFiles/ops.dir/ops.cpp.o"), HasSubstr("++20"));
}

class CudaTorchExtension : public CMakeTorchExtension {
 protected:
  void SetUp() override {
    if (!use_cuda_torch()) GTEST_SKIP() << "skipped: `make test-pytorch` runs this";
    CMakeTorchExtension::SetUp();
  }
};

TEST_F(CudaTorchExtension, UsesAtensCudaHeadersAndImports) {
  environment["CUDA_VISIBLE_DEVICES"] = "";
  EXPECT_EQ(answer_of_build("sm_90"), "cpu:0 cudaSuccess 0 GPUs");
  EXPECT_EQ(nvidia_code_in("build/ops.*.so"), "sm_90.cubin");
  EXPECT_THAT(fails("cmake -B hip -DHEDDLE_GPU_BACKEND=HIP -DCMAKE_HIP_ARCHITECTURES=gfx90a"),
              HasSubstr("was built for CUDA, and the back end is HIP"));
}

TEST_F(CudaTorchExtension, OfTheExampleImports) {
  copy_example(*this, "example");
  succeeds(R"(cd example; HEDDLE_GPU_ARCHS=sm_90 cmake --preset cuda \
  '-DMATMUL_COMPONENTS=mul_mat;torch' -DPython_EXECUTABLE="$HEDDLE_TEST_TORCH_PYTHON"
cmake --build build --target matmul_torch)");
  EXPECT_EQ(python("example/build/torch", "matmul_torch", "matmul_torch.backend"), "CUDA");
}

}  // namespace
}  // namespace heddle::test
