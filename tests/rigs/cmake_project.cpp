#include "rigs/cmake_project.h"

#include <algorithm>
#include <array>

#include "support/base/error.h"

namespace heddle::test {
namespace {

constexpr std::array kToolchains = {"HEDDLE_TEST_NVCC", "HEDDLE_TEST_CUOBJDUMP",
                                    "HEDDLE_TEST_COMPUTE_SANITIZER", "HEDDLE_TEST_TORCH_PYTHON",
                                    "HEDDLE_TEST_NEW_CMAKE"};

}  // namespace

bool has_gpu_toolchains() {
  return std::ranges::none_of(kToolchains,
                              [](const char* name) { return get_variable(name).empty(); });
}

CMakeProject::CMakeProject() {
  for (const char* name : kToolchains) environment[name] = get_variable(name);
  if (has_gpu_toolchains())
    environment["PATH"] += ':' + parent_path(environment["HEDDLE_TEST_NVCC"]);
  environment["CMAKE_GENERATOR"] = "Ninja";
  environment["REPOSITORY"] = source_path("");
  write("cmake/utils.cmake", read_file(source_path("cmake/heddle-gpu/utils.cmake"), kMebibyte));
  // What is built must not depend on this machine's GPUs.
  write("../bin/nvidia-smi", "#!/bin/sh\nexit 9\n");
}

void CMakeProject::write_lists(std::string_view body, std::string_view languages) const {
  write("CMakeLists.txt", cat("cmake_minimum_required(VERSION 3.21)\nproject(sample LANGUAGES ",
                              languages, ")\ninclude(cmake/utils.cmake)\n", body, '\n'));
}

void CMakeProject::use_new_cmake() {
  environment["PATH"].insert(0, parent_path(environment["HEDDLE_TEST_NEW_CMAKE"]) + ':');
}

bool CMakeProject::use_cuda_torch() {
  environment["HEDDLE_TEST_TORCH_PYTHON"] = get_variable("HEDDLE_TEST_CUDA_TORCH_PYTHON");
  return !environment["HEDDLE_TEST_TORCH_PYTHON"].empty();
}

Outcome CMakeProject::attempt(const std::string& script) const {
  const auto result = capture({"", {"bash", "-ec", "exec 2>&1\n" + script}, environment, path()});
  return {result.exit_code, result.out, result.err};
}

std::string CMakeProject::succeeds(const std::string& script) const {
  return shell("exec 2>&1\n" + script);
}

std::string CMakeProject::fails(const std::string& script) const {
  const auto outcome = attempt(script);
  if (outcome.code == 0) throw Error(cat(script, " succeeded: ", outcome.out));
  return outcome.out;
}

std::string CMakeProject::python(std::string_view folder, std::string_view modules,
                                 std::string_view expression) const {
  return shell(cat("cd ", folder, "; \"$HEDDLE_TEST_TORCH_PYTHON\" -c ",
                   shell_quote(cat("import torch, ", modules, "\nprint(", expression, ')'))));
}

std::string CMakeProject::amd_code_in(std::string_view file) const {
  return shell(cat("grep -aoP 'hipv4-amdgcn-amd-amdhsa--\\Kgfx[0-9a-f]+(:[a-z]+[+-])*' ", file,
                   " | sort -u | xargs"));
}

std::string CMakeProject::nvidia_code_in(std::string_view file) const {
  return shell(cat("\"$HEDDLE_TEST_CUOBJDUMP\" --list-elf --list-ptx ", file,
                   " | grep -oE 'sm_[0-9a-z]+[.](cubin|ptx)' | sort -u | xargs"));
}

}  // namespace heddle::test
