#pragma once

#include <string>
#include <string_view>

#include "rigs/paths.h"
#include "rigs/project.h"

namespace heddle::test {

/// A project that has the CMake package's one file as cmake/utils.cmake. Its scripts can use the
/// variables of scripts/gpu-toolchains.sh.
class CMakeProject : public Project {
 public:
  CMakeProject();

  /// Writes a CMakeLists.txt that includes the package and goes on with `body`.
  void write_lists(std::string_view body, std::string_view languages = "CXX") const;
  /// From now on, `cmake` and `ctest` are conda-forge's.
  void use_new_cmake();
  /// From now on, HEDDLE_TEST_TORCH_PYTHON has a CUDA build of PyTorch. False if there is none.
  [[nodiscard]] bool use_cuda_torch();

  /// Runs bash, with standard error joined to `out`.
  [[nodiscard]] Outcome attempt(const std::string& script) const;
  /// These give all that the command printed, and throw if it ends the other way.
  std::string succeeds(const std::string& script) const;
  [[nodiscard]] std::string fails(const std::string& script) const;

  /// The value of an expression, after `import torch` and then `modules` from `folder`.
  [[nodiscard]] std::string python(std::string_view folder, std::string_view modules,
                                   std::string_view expression) const;
  /// The AMD architectures that a file has code for, in order and with spaces between.
  [[nodiscard]] std::string amd_code_in(std::string_view file) const;
  /// The same for NVIDIA, by cuobjdump, as in "sm_80.cubin sm_90.ptx".
  [[nodiscard]] std::string nvidia_code_in(std::string_view file) const;
};

[[nodiscard]] bool has_gpu_toolchains();

}  // namespace heddle::test

#define SKIP_WITHOUT_GPU_TOOLCHAINS()      \
  if (!heddle::test::has_gpu_toolchains()) \
  GTEST_SKIP() << "skipped: the toolchains of scripts/gpu-toolchains.sh are not there"
