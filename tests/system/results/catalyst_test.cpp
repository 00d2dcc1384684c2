// Catalyst's pipeline as it is, on a small project with a real compiler, ccache, CMake and pip.

#include "rigs/paths.h"
#include "rigs/serve_rig.h"
#include "rigs/wheels.h"

namespace heddle::test {
namespace {

void write_runtime(const Project& project) {
  project.write("Makefile", R"make(runtime:
	cmake -S runtime -B "$(RT_BUILD_DIR)" -DLLVM_DIR="$(LLVM_DIR)" \
		-DCMAKE_CXX_COMPILER="$(CXX_COMPILER)" -DCMAKE_CXX_COMPILER_LAUNCHER=$(COMPILER_LAUNCHER)
	cmake --build "$(RT_BUILD_DIR)" --target transport
.PHONY: runtime
)make");
  project.write("runtime/CMakeLists.txt", R"(cmake_minimum_required(VERSION 3.16)
project(runtime CXX)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
add_library(transport lib/transport/memcpy.cpp)
target_include_directories(transport PRIVATE ${LLVM_DIR}/mlir/include)
add_executable(runner_tests_transport_memcpy tests/Test_Transport.cpp)
target_link_libraries(runner_tests_transport_memcpy transport)
)");
  project.write("runtime/lib/transport/memcpy.cpp",
                "#include <mlir.h>\nint release() { return MLIR_RELEASE; }\n");
  project.write("runtime/tests/Test_Transport.cpp", R"(#include <stdlib.h>
int release();
int main() { return release() != 21 || system("run-numpy >> \"$TRACE\"; ccache --print-stats >> \"$TRACE\""); }
)");
}

void write_workflows(const Project& project) {
  project.write(".github/workflows/check-catalyst-gpu.yaml",
                read_file(shared_path("pipelines/catalyst-gpu-transport.yml"), kMebibyte));
  project.write(".github/workflows/constants.yaml", cat(R"(on:
  workflow_call:
    outputs:
      primary_python_version: {value: ')",
                                                        system_python_version(project), R"('}
      llvm_version: {value: release-21}
jobs:
  versions: {runs-on: ubuntu-latest, steps: [run: 'true']}
)"));
}

void write_llvm(const Project& project) {
  project.write("../remotes/llvm/llvm-project/mlir/include/mlir.h", "#define MLIR_RELEASE 21\n");
  project.shell(
      "cd ../remotes/llvm/llvm-project && git init -q -b release-21 . && git add -A && "
      "git commit -qm release");
}

void write_catalyst(Project& project) {
  keep_to_system_python(project);
  for (const auto& name : words("wheel cmake ninja nanobind pybind11 numpy PyYAML"))
    offer_wheel(project, name, name == "cmake" ? "3.30" : "2.0");
  write_runtime(project);
  write_workflows(project);
  write_llvm(project);
}

using CatalystServed = ServeRig;

TEST_F(CatalystServed, ADraftSkipsTheLabelStartsAndASecondPushCancels) {
  SKIP_WITHOUT_SHARED_DATA();
  if (!only_loopback_exists())
    GTEST_SKIP() << "skipped: a reference pipeline runs only in a private network";
  write_catalyst(*this);
  commit();
  shell("git checkout -qb topic");
  const auto write_test = [&](std::string_view script) {
    write("runtime/tests/Test_Transport.cpp",
          cat("#include <stdlib.h>\nint main() { return system(R\"(", script, ")\"); }\n"));
    commit();
    return head();
  };
  const auto first = write_test(R"(echo testing on $HEDDLE_GPUS >> "$TRACE"; await never)");
  serve("", "", "hosts: {local: {labels: [single-gpu-x64], gpus: [{id: GPU-a, model: H100}]}}");
  const auto of_gpu_job = [&](const std::string& commit) {
    Strings states;
    for (const auto& line : statuses(commit)) {
      if (line.ends_with(" Check Catalyst GPU / Runtime transport tests (GPU)"))
        states.push_back(words(line)[0]);
    }
    return states;
  };

  deliver("pull_request", pull_request_fields({.label = "gpu", .draft = true}));
  await_queue();
  deliver("pull_request", pull_request_fields({"ready_for_review"}));
  await_queue();
  EXPECT_THAT(statuses(first),
              testing::Contains("success Check Catalyst GPU / Set build matrix / versions"));
  EXPECT_THAT(of_gpu_job(first), IsEmpty());

  deliver("pull_request", pull_request_fields({"labeled", "gpu"}));
  await("testing on GPU-a");
  const auto second = write_test("true");
  deliver("pull_request", pull_request_fields({"synchronize", "gpu"}));
  await_queue();
  EXPECT_THAT(of_gpu_job(first), ElementsAre("pending", "error"));
  EXPECT_THAT(github.statuses(first).back()["description"].string(), HasSubstr("superseded"));
  EXPECT_THAT(of_gpu_job(second), ElementsAre("pending", "success"));
  EXPECT_THAT(statuses(second).back(), HasSubstr("(GPU)"));
  EXPECT_EQ(runs().at(1)["conclusion"].string(), "cancelled");
}

TEST(Catalyst, ASecondRunHitsBothCaches) {
  SKIP_WITHOUT_SHARED_DATA();
  if (!only_loopback_exists())
    GTEST_SKIP() << "skipped: a reference pipeline runs only in a private network";
  Project project;
  write_catalyst(project);
  project.write(
      "../home/.config/heddle/config.yml",
      "labels: {single-gpu-x64: {gpus: 0}}\nhosts: {local: {labels: [single-gpu-x64]}}\n");
  project.commit();
  const std::string command = "run workflow_dispatch --isolation sandbox --mount ..";

  const auto first = project.heddle(command);
  ASSERT_EQ(first.code, 0) << first.log();
  EXPECT_THAT(project.trace(), testing::IsSupersetOf({"numpy 2.0", "cache_miss\t2"}));

  project.write("../trace", "");
  remove_tree(project.path("../remotes/llvm"));  // so that only the cache can have the header
  const auto second = project.heddle(command);
  ASSERT_EQ(second.code, 0) << second.log();
  EXPECT_THAT(project.trace(), testing::IsSupersetOf({"numpy 2.0", "cache_miss\t0"}));
  EXPECT_THAT(second.log(), testing::ContainsRegex("Hits: +2 / +2 "));
}

}  // namespace
}  // namespace heddle::test
