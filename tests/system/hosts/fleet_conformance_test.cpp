// The shared conformance cases, with their jobs on another host.

#include "rigs/fleet_rig.h"

namespace heddle::test {
namespace {

constexpr std::size_t kParts = 3;
constexpr std::string_view kLabels =
    "labels: [ubuntu-latest, ubuntu-24.04, ubuntu-22.04, self-hosted]";

class SharedCases : public FleetRig, public testing::WithParamInterface<std::size_t> {
 protected:
  void expect_to_pass(const std::string& flags, std::string_view left_out) const {
    SKIP_WITHOUT_SHARED_DATA();
    const auto cases = shared_cases();
    std::size_t elsewhere = 0;
    for (std::size_t at = GetParam(); at < cases.size(); at += kParts) {
      if (among(file_name(cases[at]), left_out)) continue;
      const auto result =
          capture({"",
                   {"python3", shared_path("conformance/run.py"), "-v", program_path(),
                    shared_path("conformance/" + cases[at]),
                    cat("--place=--config ", shell_quote(path("../home/.config/heddle/config.yml")),
                        flags)},
                   environment,
                   ""});
      EXPECT_EQ(result.exit_code, 0) << result.out << result.err;
      if (contains(result.out, "] goes to far\n")) ++elsewhere;
    }
    // The rest are invalid, trigger nothing, or have labels of their own.
    EXPECT_GT(elsewhere, cases.size() / kParts / 2);
  }
};

TEST_P(SharedCases, PassOverSsh) {
  configure(cat("hosts: {", start_host("far", cat("slots: 4, ", kLabels)), "}\n"));
  // A case's stand-in programs are on the PATH that it starts heddle with.
  expect_to_pass(cat(" --env ", shell_quote("PATH={scratch}/bin:" + get_variable("PATH"))), "");
}

TEST_P(SharedCases, PassUnderSlurm) {
  start_slurm();
  configure(
      cat("hosts: {far: {slurm: {}, isolation: none, work-dir: ", rig, "/work, ", kLabels, "}}\n"));
  // That one expects no host for a GPU job, and the cluster is one.
  expect_to_pass("", "tfhe-unmapped-gpu-label-is-incomplete.case");
}

INSTANTIATE_TEST_SUITE_P(Fleet, SharedCases, testing::Range(std::size_t{0}, kParts));

}  // namespace
}  // namespace heddle::test
