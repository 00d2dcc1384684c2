#include <gmock/gmock.h>

#include "hosts/kinds/kinds.h"
#include "protocol/codec.h"

namespace heddle::test {
namespace {

TEST(Transports, TheSettingsChooseOneAndALoginNodeLeavesAClusterACluster) {
  const protocol::Access machine{"lab", "ci@lab"};
  EXPECT_FALSE(hosts::transport_for(machine).cluster_traits(machine));

  const protocol::Access cluster{"big", "login", {}, protocol::SlurmSettings{"", "gpu:h100"}};
  const auto traits =
      hosts::transport_for(cluster).cluster_traits(cluster).value_or(hosts::ClusterTraits());
  EXPECT_EQ(traits.gpu.arch, "sm_90");
  EXPECT_EQ(traits.gpu_setting, "hosts.big.slurm.gres is \"gpu:h100\"");

  EXPECT_THROW(static_cast<void>(hosts::transport_for({"nowhere"})), Error);
}

TEST(Transports, NoneReleasesARecordOfAnUnknownKind) {
  for (const auto* transport : hosts::all_transports())
    EXPECT_EQ(transport->release({.kind = "unknown"}), std::nullopt);
}

TEST(Transports, TheStatesInMessagesSurviveTheWayAndUnknownOnesAreRefused) {
  using enum hosts::Lost::Cause;
  for (const auto cause : {unreached, failed, interrupted, timed_out})
    EXPECT_EQ(protocol::unpack<hosts::Lost>(protocol::pack(hosts::Lost{"", cause})).cause, cause);
  EXPECT_THROW(static_cast<void>(protocol::unpack<hosts::AgentRequest>(R"({"purpose": "x"})")),
               Error);
}

TEST(Platforms, AProgramNeedsItsOwnSystemAndProcessor) {
  const auto& own = protocol::Platform::own();
  EXPECT_EQ(own.architecture(), cpu_architecture());
  EXPECT_TRUE((protocol::Platform{own.system, own.processor}.runs_programs_of(own)));
  EXPECT_FALSE((protocol::Platform{"Darwin", own.processor}.runs_programs_of(own)));
  EXPECT_FALSE((protocol::Platform{own.system, "vax"}.runs_programs_of(own)));
}

}  // namespace
}  // namespace heddle::test
