// scripts/demo.sh, in a copy of what it needs of this repository.

#include "rigs/cmake_project.h"
#include "rigs/example_project.h"
#include "rigs/gpu_project.h"

namespace heddle::test {
namespace {

using testing::ContainsRegex;
using testing::EndsWith;

class Demo : public testing::Test, public GpuProject {
 protected:
  Demo() {
    copy_example(*this, "examples/matmul");
    shell(cat("mkdir build scripts && ln -s \"$HEDDLE\" build/heddle && cp ",
              shell_quote(source_path(".gitignore")), " . && cp ",
              shell_quote(source_path("scripts/demo.sh")), " scripts"));
    commit();
    environment.erase("HEDDLE_ISOLATION");
  }

  std::string report_line() const { return "\nReport: " + path("build/demo/report.html"); }
};

TEST_F(Demo, EndsWithItsBackEndAndReportAndIsNotFailedByNoise) {
  // No nvcc that has C++17 still compiles for this one.
  configure("hosts: {local: {gpus: [{id: GPU-a, model: K10, arch: sm_30}]}}\n");
  const auto output = shell("scripts/demo.sh");
  EXPECT_THAT(output, ContainsRegex("\nBack end: CPU, .* no CUDA toolkit here compiles for sm_30"));
  EXPECT_THAT(output, EndsWith(report_line()));
  EXPECT_THAT(shell("cat build/demo/report.html"), HasSubstr("CPU0/MUL_MAT_f32_64x64x1x1"));
  EXPECT_EQ(shell("git status --porcelain"), "");

  configure("");
  shell("sed -i s/std::micro/std::nano/ examples/matmul/device/program.cpp");
  EXPECT_THAT(shell("scripts/demo.sh"),
              EndsWith("because this machine has no free GPU" + report_line()));
}

TEST_F(Demo, TakesAGpuAndDoesNotPassWithoutIt) {
  SKIP_WITHOUT_GPU_TOOLCHAINS();
  environment["HEDDLE_ISOLATION"] = "none";  // the GPU has no device file
  declare(1);
  const auto output = shell("! scripts/demo.sh");
  EXPECT_THAT(output, HasSubstr("CUDA cannot find a GPU: "));
  EXPECT_THAT(output, EndsWith("\nBack end: CUDA, on H100 (sm_90)" + report_line()));
}

}  // namespace
}  // namespace heddle::test
