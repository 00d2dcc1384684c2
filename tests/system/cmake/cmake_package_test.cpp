#include "rigs/cmake_project.h"

namespace heddle::test {
namespace {

using testing::AllOf;

class CMakePackage : public testing::Test, public CMakeProject {
 protected:
  /// Builds and runs a program with a library, in a project that gets the package with `lines`.
  void expect_usable(std::string_view lines, std::string_view options = "") const {
    write("CMakeLists.txt",
          cat("cmake_minimum_required(VERSION 3.20)\nproject(sample LANGUAGES CXX)\n", lines, R"(
heddle_add_gpu_library(answer SOURCES absent.cu CPU_SOURCES answer.cu)
add_executable(ask ask.cpp)
target_link_libraries(ask PRIVATE answer)
enable_testing()
heddle_add_gpu_test(NAME ask COMMAND ask))"));
    write("answer.cu", "int answer() { return 41 + HEDDLE_GPU_CPU; }");
    write("ask.cpp", "int answer();\nint main() { return answer() == 42 ? 0 : 1; }");
    const auto log = succeeds(cat("cmake -B build -DHEDDLE_GPU_BACKEND=cpu ", options,
                                  " && cmake --build build && ctest --test-dir build"));
    EXPECT_THAT(log, AllOf(HasSubstr("back end CPU (HEDDLE_GPU_BACKEND)"), HasSubstr("[4/4]"),
                           HasSubstr("0 tests failed out of 1"), Not(HasSubstr("Warning"))));
  }
};

TEST_F(CMakePackage, IsTheSumOfItsParts) {
  EXPECT_EQ(attempt("cmake -DOUTPUT=joined -P \"$REPOSITORY/cmake/heddle-gpu/bundle.cmake\"\n"
                    "diff cmake/utils.cmake joined\n"
                    "diff \"$REPOSITORY/examples/matmul/cmake/utils.cmake\" joined")
                .out,
            "")
      << "run: cmake -P cmake/heddle-gpu/bundle.cmake";
}

TEST_F(CMakePackage, WorksAsOneCopiedFileEvenWithWindowsLineEnds) {
  shell(R"(sed -i '1s/^/\xef\xbb\xbf/; s/$/\r/' cmake/utils.cmake)");
  expect_usable("include(cmake/utils.cmake)");
}

TEST_F(CMakePackage, WorksAsACopiedFolder) {
  shell("cp -r \"$REPOSITORY\"/cmake/heddle-gpu/. cmake");
  expect_usable("include(cmake/utils.cmake)\nadd_subdirectory(cmake)");
}

TEST_F(CMakePackage, IsFetchedWithoutTheRestOfHeddle) {
  shell(R"(git init -q -b main ../heddle; cd ../heddle
cp -r "$REPOSITORY"/{CMakeLists.txt,cmake} . && git add -A && git commit -qm package)");
  expect_usable(R"(include(FetchContent)
FetchContent_Declare(heddle GIT_REPOSITORY "${CMAKE_SOURCE_DIR}/../heddle" GIT_TAG main)
FetchContent_MakeAvailable(heddle))");
  shell("cmake --install build --prefix installed");
  EXPECT_FALSE(exists(path("installed")));
}

TEST_F(CMakePackage, IsFoundAfterItsPrefixHasMoved) {
  shell(R"(rm -r cmake; cmake -S "$REPOSITORY/cmake/heddle-gpu" -B ../package
cmake --install ../package --prefix ../first; mv ../first ../moved; rm -r ../package)");
  expect_usable("find_package(HeddleGpu 0.1 REQUIRED)", "-DCMAKE_PREFIX_PATH=\"$PWD/../moved\"");
}

TEST_F(CMakePackage, IsInstalledWithHeddle) {
  shell(cat("cmake -DCMAKE_INSTALL_PREFIX=prefix -P ",
            shell_quote(built_path("cmake/heddle-gpu/cmake_install.cmake"))));
  EXPECT_THAT(list_directory(path("prefix/share/cmake/HeddleGpu")),
              ElementsAre("HeddleGpuConfig.cmake", "HeddleGpuConfigVersion.cmake", "utils.cmake"));
}

class CMakeBadInput : public testing::Test, public CMakeProject {
 protected:
  [[nodiscard]] std::string refusal(std::string_view body, std::string_view options = "") const {
    write_lists(body);
    // The compiler's checks are kept from one call to the next, and the choices are not.
    return fails(cat("cmake -B build -U 'HEDDLE*' -U '*CUDA*' -U 'CMAKE_FIND_*' ", options));
  }
};

TEST_F(CMakeBadInput, NoToolkit) {
  const auto* const library = "heddle_add_gpu_library(kernels SOURCES kernels.cu)";
  EXPECT_THAT(refusal(library, "-DHEDDLE_GPU_BACKEND=rocm"),
              AllOf(HasSubstr("is not a back end"), HasSubstr("CUDA, HIP or CPU")));
  const std::string hidden =
      "-DCMAKE_FIND_ROOT_PATH=\"$PWD\" -DCMAKE_FIND_ROOT_PATH_MODE_PROGRAM=ONLY";
  EXPECT_THAT(refusal(library, hidden),
              AllOf(HasSubstr("neither nvcc nor hipcc"), HasSubstr("CUDAToolkit_ROOT"),
                    HasSubstr("ROCM_PATH"), HasSubstr("-DHEDDLE_GPU_BACKEND=CPU")));
  EXPECT_THAT(refusal(library, "-DCMAKE_CUDA_COMPILER=/absent/nvcc"),
              HasSubstr("CMAKE_CUDA_COMPILER names \"/absent/nvcc\""));
  environment["HEDDLE_GPU_ARCHS"] = "gfx942";
  EXPECT_THAT(refusal(library, hidden),
              AllOf(HasSubstr("no HIP toolkit was found"), HasSubstr("(HEDDLE_GPU_ARCHS in the"),
                    HasSubstr("Install ROCm")));
}

TEST_F(CMakeBadInput, NoUsableArchitecture) {
  SKIP_WITHOUT_GPU_TOOLCHAINS();
  EXPECT_THAT(refusal("heddle_gpu_enable()", "-DCMAKE_CUDA_ARCHITECTURES=30"),
              AllOf(HasSubstr("no usable CUDA architecture"), HasSubstr("3.0 (the compiler does"),
                    HasSubstr("Ask for another with CMAKE_CUDA_ARCHITECTURES")));
  EXPECT_THAT(refusal("heddle_gpu_enable()", "-DCMAKE_HIP_ARCHITECTURES=gfx9999"),
              AllOf(HasSubstr("no usable HIP architecture"), HasSubstr("gfx9999 (the compiler")));
}

TEST_F(CMakeBadInput, TheWrongPython) {
  SKIP_WITHOUT_GPU_TOOLCHAINS();
  environment["PYTHON"] = environment["HEDDLE_TEST_TORCH_PYTHON"];
  const auto* const old_only = R"(find_python_from_executable($ENV{PYTHON} "3.1;3.8"))";
  EXPECT_THAT(refusal(old_only),
              AllOf(HasSubstr("is Python 3.11, and the project supports: 3.1 3.8"),
                    HasSubstr("-DHEDDLE_GPU_EXTRA_PYTHON_VERSIONS=3.11")));
  EXPECT_THAT(succeeds("cmake -B build -DHEDDLE_GPU_EXTRA_PYTHON_VERSIONS=3.11"),
              HasSubstr("Found Python: " + environment["PYTHON"]));
  EXPECT_THAT(refusal("heddle_add_torch_extension(e PYTHON $ENV{PYTHON} PYTHON_VERSIONS 3.8)"),
              HasSubstr("is Python 3.11, and the project supports: 3.8"));
  for (const char* program : {"/absent/python", "/bin/true"}) {
    EXPECT_THAT(refusal(cat("find_python_from_executable(", program, " 3.11)")),
                AllOf(HasSubstr("is not a Python that runs"), HasSubstr("Give the path")));
  }
  EXPECT_THAT(refusal("find_python_from_executable($ENV{PYTHON} 3.11)\n"
                      "append_cmake_prefix_path(os os.prefix)"),
              AllOf(HasSubstr("cannot evaluate os.prefix"), HasSubstr("AttributeError")));
}

TEST_F(CMakeBadInput, NoPyTorch) {
  SKIP_WITHOUT_GPU_TOOLCHAINS();
  // Its Python is a link to one that has PyTorch.
  shell("\"$HEDDLE_TEST_TORCH_PYTHON\" -m venv --without-pip empty");
  const auto expected = AllOf(HasSubstr("empty/bin/python cannot import PyTorch"),
                              HasSubstr("No module named 'torch'"), HasSubstr("pip install torch"));
  EXPECT_THAT(refusal("heddle_add_torch_extension(e SOURCES e.cpp PYTHON "
                      "${CMAKE_SOURCE_DIR}/empty/bin/python)"),
              expected);
  EXPECT_THAT(refusal("find_python_from_executable(${CMAKE_SOURCE_DIR}/empty/bin/python 3.11)\n"
                      "append_cmake_prefix_path(torch torch.utils.cmake_prefix_path)"),
              expected);
}

TEST_F(CMakeBadInput, WrongArguments) {
  environment["HEDDLE_GPU_BACKEND"] = "CPU";
  EXPECT_THAT(refusal("heddle_add_gpu_library(k k.cu)"), HasSubstr("does not take \"k.cu\""));
  EXPECT_THAT(refusal("heddle_add_gpu_library(k SOURCES k.cu)"),
              AllOf(HasSubstr("k has no sources for the CPU back end"), HasSubstr("CPU_SOURCES")));
  EXPECT_THAT(refusal(R"(heddle_add_gpu_library(k DEFINITIONS "OPEN=[" SOURCES k.cpp))"),
              AllOf(HasSubstr("cannot take \"OPEN=[\""), HasSubstr("target_compile_definitions")));
  EXPECT_THAT(refusal("heddle_add_gpu_test(NAME t)"), HasSubstr("needs COMMAND"));
  EXPECT_THAT(refusal("heddle_add_gpu_test(NAME t COMMAND true GPUS 0)"), HasSubstr("from 1 up"));
  EXPECT_THAT(refusal("heddle_add_gpu_test(NAME t COMMAND true COMPUTE_SANITIZER races)"),
              AllOf(HasSubstr("no tool \"races\""), HasSubstr("racecheck")));
  EXPECT_THAT(refusal("define_gpu_extension_target(e DESTINATION p LANGUAGE HIP SOURCES e.cpp)"),
              HasSubstr("Call find_package(Torch REQUIRED)"));
}

}  // namespace
}  // namespace heddle::test
