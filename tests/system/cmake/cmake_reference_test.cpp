#include "rigs/cmake_project.h"

namespace heddle::test {
namespace {

using testing::AllOf;

/// ServerlessLLM's CMakeLists.txt, unchanged, over small sources under the names that it lists.
class CMakeReferenceProject : public testing::Test, public CMakeProject {
 protected:
  void SetUp() override {
    SKIP_WITHOUT_SHARED_DATA();
    SKIP_WITHOUT_GPU_TOOLCHAINS();
    write("CMakeLists.txt",
          read_file(shared_path("pipelines/sllm-store-CMakeLists.txt"), kMebibyte));
    shell(R"(mkdir -p csrc/checkpoint csrc/sllm_store
grep -o 'csrc/[a-z_/]*[.]cpp' CMakeLists.txt | xargs touch)");
    write_downloads();
    write_checkpoint();
    write_store();
    write_kernel();
  }

  [[nodiscard]] static std::string configure(std::string_view options) {
    return cat(
        "cmake -B build -DSLLM_STORE_PYTHON_EXECUTABLE=\"$HEDDLE_TEST_TORCH_PYTHON\" "
        "-DFETCHCONTENT_SOURCE_DIR_GLOG=\"$PWD/../glog\" -DBUILD_SLLM_TESTS=ON "
        "-DFETCHCONTENT_SOURCE_DIR_GOOGLETEST=\"$PWD/../googletest\" ",
        options);
  }

  [[nodiscard]] std::string answers() const {
    shell("cmake --install build --prefix installed");
    return python("installed/sllm_store", "_C, _checkpoint_store",
                  "_C.status, _C.Tensor is torch.Tensor, _checkpoint_store.status");
  }

 private:
  void write_downloads() const {
    write("../googletest/CMakeLists.txt", "");
    write("../glog/CMakeLists.txt", R"(add_library(glog INTERFACE)
target_include_directories(glog INTERFACE include)
add_library(glog::glog ALIAS glog))");
    write("../glog/include/glog/logging.h", "#define CHECK(condition) (void)(condition)\n");
  }

  void write_checkpoint() const {
    write("csrc/common/status.h", R"(#pragma once
#include <cuda_runtime.h>
constexpr cudaError_t kStatus = cudaSuccess;
)");
    write("csrc/checkpoint/checkpoint.h", R"(#pragma once
#include "../common/status.h"
const char* name_of(cudaError_t status);
)");
    write("csrc/checkpoint/checkpoint.cpp", R"(#include "checkpoint.h"
const char* name_of(cudaError_t status) { return cudaGetErrorName(status); })");
    // The project lists this file as free of CUDA, which its header is not.
    write("csrc/checkpoint/checkpoint_py.cpp", R"(#include <Python.h>
#include "checkpoint.h"
extern PyObject* THPVariableClass;  // From libtorch_python.
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "_C"};
PyMODINIT_FUNC PyInit__C() {
  PyObject* module = PyModule_Create(&definition);
  PyModule_AddStringConstant(module, "status", name_of(kStatus));
  PyModule_AddObjectRef(module, "Tensor", THPVariableClass);
  return module;
})");
  }

  void write_store() const {
    write("csrc/sllm_store/cuda_memory.h", "#include \"common/status.h\"\nconst char* status();\n");
    write("csrc/sllm_store/cuda_memory.cpp", R"(#include <glog/logging.h>
#include "cuda_memory.h"
const char* status() { CHECK(true); return cudaGetErrorName(kStatus); })");
    // hipify leaves this one as it is, and the project does not list it.
    write("csrc/sllm_store/checkpoint_store_py.cpp", R"(#include <Python.h>
const char* status();
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "_checkpoint_store"};
PyMODINIT_FUNC PyInit__checkpoint_store() {
  PyObject* module = PyModule_Create(&definition);
  PyModule_AddStringConstant(module, "status", status());
  return module;
})");
  }

  /// The project's own sources are all C++, so its folder of tests adds one for the GPU compiler.
  void write_kernel() const {
    write("tests/cpp/CMakeLists.txt", R"(define_gpu_extension_target(kernel DESTINATION sllm_store
  LANGUAGE ${SLLM_STORE_GPU_LANG} SOURCES kernel.cu COMPILE_FLAGS ${SLLM_STORE_GPU_FLAGS}
  ARCHITECTURES ${SLLM_STORE_GPU_ARCHES}))");
    write("tests/cpp/kernel.cu",
          R"(#if !defined(ENABLE_FP8) || defined(__CUDA_NO_HALF_OPERATORS__) || \
    defined(__HIP_NO_HALF_OPERATORS__)
#error "the flags are wrong"
#endif
__global__ void fill(int* x) { x[threadIdx.x] = 1; }
void launch(int* x, cudaStream_t stream) {fill<<<1, 32, 0, stream>>>(x); })");
  }
};

TEST_F(CMakeReferenceProject, BuildsForCudaAndImports) {
  environment["TORCH_CUDA_ARCH_LIST"] = "12.0";
  EXPECT_THAT(fails(configure("")),
              AllOf(HasSubstr("12.0 (not supported"), HasSubstr("HEDDLE_GPU_EXTRA_CUDA_ARCHS")));

  environment["TORCH_CUDA_ARCH_LIST"] = "9.0a 12.0+PTX";
  succeeds(configure("-DHEDDLE_GPU_EXTRA_CUDA_ARCHS=12.0 && cmake --build build"));
  EXPECT_EQ(answers(), "cudaSuccess True cudaSuccess");
  EXPECT_EQ(nvidia_code_in("build/tests/cpp/kernel.so"), "sm_120.cubin sm_120.ptx sm_90a.cubin");

  write("csrc/checkpoint/tensor_writer.cpp", "#include <c10/cuda/CUDAStream.h>\n");
  EXPECT_THAT(fails("cmake --build build"), HasSubstr("_C needs a CUDA build of PyTorch"));
}

TEST_F(CMakeReferenceProject, BuildsForHipAndFollowsAChangedHeader) {
  write("cmake/utils.cmake", "include(\"$ENV{REPOSITORY}/cmake/heddle-gpu/utils.cmake\")");
  environment["HEDDLE_GPU_ARCHS"] = "gfx90a";
  shell("printf 'build\\ninstalled\\n' > .gitignore");
  commit();
  succeeds(
      configure("-DHEDDLE_GPU_BACKEND=HIP -DCMAKE_PROJECT_INCLUDE=\"$PWD/cmake/utils.cmake\" "
                "-DCMAKE_DISABLE_FIND_PACKAGE_CUDAToolkit=ON -DCMAKE_CXX_COMPILER=clang++-15"));
  succeeds("cmake --build build --parallel 8");
  EXPECT_EQ(answers(), "hipSuccess True hipSuccess");
  EXPECT_EQ(amd_code_in("build/tests/cpp/kernel.so"), "gfx90a");
  EXPECT_EQ(shell("git status --short"), "");

  shell("sed -i s/cudaSuccess/cudaErrorNotReady/ csrc/common/status.h");
  EXPECT_THAT(succeeds("cmake --build build --parallel 8"),
              AllOf(HasSubstr("cuda_memory.cpp.o"), Not(HasSubstr("model.cpp.o"))));
  EXPECT_EQ(answers(), "hipErrorNotReady True hipErrorNotReady");
  EXPECT_THAT(succeeds("cmake --build build"), HasSubstr("no work to do"));
}

class CudaTorchReferenceProject : public CMakeReferenceProject {
 protected:
  void SetUp() override {
    if (!use_cuda_torch()) GTEST_SKIP() << "skipped: `make test-pytorch` runs this";
    CMakeReferenceProject::SetUp();
  }
};

// This PyTorch's own CMake package looks for CUDA, and adds flags for architectures of its choice.
TEST_F(CudaTorchReferenceProject, BuildsWithAtensCudaHeadersAndImports) {
  write("csrc/checkpoint/tensor_writer.cpp", R"(#include <ATen/cuda/CUDABlas.h>
#include <cublas_v2.h>
cublasHandle_t handle() { return at::cuda::getCurrentCUDABlasHandle(); })");
  environment["HEDDLE_GPU_ARCHS"] = "sm_90";
  const auto version = python(".", "sys", "'%d.%d' % sys.version_info[:2]");
  succeeds(
      configure(cat("-DHEDDLE_GPU_EXTRA_PYTHON_VERSIONS=", version, " && cmake --build build")));
  EXPECT_EQ(answers(), "cudaSuccess True cudaSuccess");
  EXPECT_EQ(nvidia_code_in("build/tests/cpp/kernel.so"), "sm_90.cubin");
}

}  // namespace
}  // namespace heddle::test
