// The conformance cases, with their jobs on another host.

#include "rigs/cases.h"
#include "rigs/fleet_rig.h"

namespace heddle::test {
namespace {

constexpr std::string_view kLabels =
    "labels: [ubuntu-latest, ubuntu-24.04, ubuntu-22.04, self-hosted]";

class SharedCases : public FleetRig, public testing::WithParamInterface<std::string> {
 protected:
  void SetUp() override {
    FleetRig::SetUp();
    if (IsSkipped()) return;
    SKIP_UNLESS_CASE_CAN_RUN(GetParam());
  }

  void expect_to_pass(const std::string& flags, std::string_view left_out) const {
    const auto where =
        cat("--config ", shell_quote(path("../home/.config/heddle/config.yml")), flags);
    const auto cases = cases_of_shard(GetParam());
    std::size_t elsewhere = 0;
    for (const auto& name : cases) {
      if (among(file_name(name), left_out)) continue;
      if (contains(expect_case_to_pass(name, where, environment), "] goes to far\n")) ++elsewhere;
    }
    // The rest are invalid, trigger nothing, or have labels of their own.
    EXPECT_GT(elsewhere, cases.size() / 2);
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

INSTANTIATE_TEST_SUITE_P(Fleet, SharedCases, testing::ValuesIn(conformance_shards()),
                         [](const auto& each) { return each.param; });

}  // namespace
}  // namespace heddle::test
