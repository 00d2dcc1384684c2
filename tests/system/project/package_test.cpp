// What cpack makes, unpacked far from the checkout.

#include "rigs/paths.h"
#include "rigs/project.h"

namespace heddle::test {
namespace {

class Packages : public testing::Test, public Project {
 protected:
  void pack(const std::string& generator) const {
    shell(cat("cpack -G ", generator, " --config ", shell_quote(built_path("CPackConfig.cmake")),
              " -B \"$PWD/../packed\""));
  }

  void expect_whole(const std::string& prefix) {
    for (const auto& file :
         words("lib/systemd/system/heddle-serve.service lib/systemd/user/heddle-recover.timer "
               "share/bash-completion/completions/heddle share/zsh/vendor-completions/_heddle "
               "share/fish/vendor_completions.d/heddle.fish share/heddle/config.schema.json "
               "share/heddle/heddle.schema.json share/heddle/providers/ec2.sh "
               "share/doc/heddle/LICENSE share/doc/heddle/examples/matmul/cmake/utils.cmake "
               "share/doc/heddle/examples/matmul/.github/actions/build/action.yml "
               "share/doc/heddle/licences/libssl share/doc/heddle/docs/guides/gpus.md"))
      EXPECT_THAT(read_file(resolve_path(prefix, file), kMebibyte), Not(IsEmpty())) << file;
    environment["HEDDLE"] = prefix + "/bin/heddle";
    environment["PATH"] = cat(prefix, "/bin:", environment["PATH"]);
    EXPECT_THAT(shell("man heddle"), HasSubstr("--pause-on-failure"));

    write("CMakeLists.txt", R"(cmake_minimum_required(VERSION 3.21)
project(user NONE)
find_package(HeddleGpu REQUIRED)
heddle_gpu_arches(found LANGUAGE CUDA REQUESTED 9.0a SUPPORTED 9.0)
message("found ${found}")
)");
    write_steps("\n- uses: actions/checkout@v4\n- run: cmake -B build");
    const auto outcome = heddle("run");
    EXPECT_EQ(outcome.code, 0) << outcome.log();
    EXPECT_THAT(outcome.log(), HasSubstr("found 90a-real"));
  }
};

TEST_F(Packages, TheTarballWorksAnywhere) {
  pack("TGZ");
  shell("tar -xf ../packed/*.tar.gz -C .. && mv ../heddle-* '../moved here'");
  expect_whole(path("../moved here"));
}

TEST_F(Packages, TheDebIsUnderUsrAndNamesWhatItNeeds) {
  pack("DEB");
  EXPECT_THAT(
      shell("dpkg-deb -f ../packed/*.deb Depends"),
      testing::MatchesRegex(
          "bubblewrap, ca-certificates, git, libcurl4, slirp4netns, libc6 \\(>= [0-9.]+\\)"));
  EXPECT_EQ(shell("dpkg-deb -c ../packed/*.deb | grep -vc ' root/root .* ./usr/' || true"), "0");
  shell("dpkg-deb -x ../packed/*.deb ../root");
  expect_whole(path("../root/usr"));
}

TEST(OwnWorkflow, HasNoMistakeAndItsJobsHaveAHost) {
  const Project project;
  project.write_workflow(read_file(source_path(".github/workflows/ci.yml"), kMebibyte));
  EXPECT_EQ(project.heddle("check --strict").code, 0);
  EXPECT_EQ(project.shell("\"$HEDDLE\" plan --json | jq -c '[.workflows[].jobs[].host]'"),
            R"(["local","local"])");
}

}  // namespace
}  // namespace heddle::test
