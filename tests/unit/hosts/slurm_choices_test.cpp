// What is asked of Slurm, and what its answers mean. The wordings are those of its source.

#include <gmock/gmock.h>
#include <sys/stat.h>

#include "hosts/slurm/cluster.h"
#include "hosts/slurm/gres.h"
#include "hosts/slurm/reasons.h"
#include "support/base/error.h"
#include "support/os/scratch_folder.h"

namespace heddle::test {
namespace {

using hosts::SlurmReason;

hosts::NodeGroup slurm_nodes(std::string gres, std::string state = "mixed", std::size_t cpus = 64) {
  return {"gpu", true, "infinite", std::move(gres), std::move(state), 1, cpus};
}

/// `label` is "nvidia", a model, or empty for any GPU.
std::string slurm_type(const std::string& label, std::size_t count,
                       const hosts::NodeGroups& nodes) {
  gpu::GpuRequirement requirement{count};
  if (label == "nvidia") {
    requirement.add_vendor(label);
  } else if (!label.empty()) {
    requirement.add_model(label);
  }
  return hosts::choose_type({"gpu", "", count}, requirement, nodes);
}

TEST(Gres, TypeAndCountAreToldApart) {
  for (const auto& [written, meant] : {std::pair{"", "gpu:1"},
                                       {"gpu:2", "gpu:2"},
                                       {"gpu:4090", "gpu:4090:1"},
                                       {"gpu:h100:8(S:0-1)", "gpu:h100:8"},
                                       {"shard", "shard:1"}})
    EXPECT_EQ(hosts::Gres::parse(written).text(), meant);
  EXPECT_EQ(hosts::Gres::parse("gpu:nvidia_a100-sxm4-80gb").gpu().arch, "sm_80");
}

TEST(Gres, WholeCardsComeBeforeMigDevices) {
  const auto sliced = slurm_nodes("gpu:a100_1g.5gb:7(S:0,1),gpu:a100_3g.20gb:2(S:0,1)", "idle");
  EXPECT_EQ(slurm_type("a100", 1, {sliced, slurm_nodes("gpu:a100:4", "allocated")}), "a100");
  EXPECT_EQ(slurm_type("", 1, {sliced, slurm_nodes("gpu:v100:4")}), "v100");
  EXPECT_EQ(slurm_type("a100", 1, {sliced}), "a100_3g.20gb");
  EXPECT_THROW(slurm_type("a100", 2, {sliced}), Error);
}

TEST(Gres, ATypeNeedsNodesThatTakeJobsAndHaveEnough) {
  const auto other = slurm_nodes("gpu:mi250:8");
  for (const char* state : {"drained", "down*", "idle*", "maint", "failing", "future"}) {
    EXPECT_EQ(slurm_type("a100", 1,
                         {slurm_nodes("gpu:a100:4", state), slurm_nodes("gpu:a100_80gb:4"), other}),
              "a100_80gb")
        << state;
  }
  EXPECT_EQ(slurm_type("a100", 4,
                       {slurm_nodes("gpu:a100:2", "idle"), slurm_nodes("gpu:a100_80gb:4"), other}),
            "a100_80gb");
}

TEST(Gres, NoTypeIsNamedIfAllFit) {
  const hosts::NodeGroups nodes = {slurm_nodes("gpu:v100:4"), slurm_nodes("gpu:h100:4"),
                                   slurm_nodes("(null)")};
  EXPECT_EQ(slurm_type("nvidia", 2, nodes), "");
  EXPECT_EQ(slurm_type("h100", 2, nodes), "h100");
  EXPECT_EQ(slurm_type("nvidia", 2, {slurm_nodes("gpu:v100:1,gpu:h100:2")}), "h100");
}

TEST(Gres, AJobGetsItsGpusShareOfTheCpus) {
  const hosts::NodeGroups nodes = {slurm_nodes("gpu:v100:8", "idle", 24),
                                   slurm_nodes("gpu:h100:4", "idle", 128)};
  EXPECT_EQ(hosts::default_cpus({"gpu", "h100", 2}, nodes), 16U);
  EXPECT_EQ(hosts::default_cpus({"gpu", "", 2}, nodes), 6U);
  EXPECT_EQ(hosts::default_cpus({"gpu", "", 0}, nodes), 4U);
  EXPECT_EQ(hosts::default_cpus({"gpu", "", 0}, {slurm_nodes("(null)", "idle", 2)}), 2U);
}

TEST(SlurmReasons, PendingOnesAreToldApartByWhatEndsThem) {
  using Ends = SlurmReason::Ends;
  for (const auto& [ends, reasons] : std::map<Ends, std::string>{
           {Ends::by_itself, "None|Priority|Resources|Reservation|Dependency|Licenses|BeginTime"},
           {Ends::with_own_jobs,
            "QOSMaxJobsPerUserLimit|QOSMaxGRESPerUser|AssocMaxJobsLimit|MaxCpuRunMinsPerUser|"
            "AssocGrpBillingMinutes|QOSGrpWallLimit"},
           {Ends::maybe,
            "AssocGrpGRES|QOSGrpCPURunMinutesLimit|MaxGRESPerAccount|JobHeldAdmin|PartitionDown|"
            "ReqNodeNotAvail, Reserved for maintenance|ReqNodeNotAvail, "
            "UnavailableNodes:GrpPerJob1|"
            "Nodes required for job are DOWN, DRAINED or reserved for jobs in higher priority "
            "partitions|OneOfALaterSlurm"},
           {Ends::never,
            "QOSMaxWallDurationPerJobLimit|AssocMaxGRESPerJob|QOSMaxCpuPerNode|QOSMinGRES|"
            "AssocMaxCpuMinutesPerJobLimit|PartitionTimeLimit|PartitionConfig|BadConstraints|"
            "MaxMemPerLimit|InvalidAccount|QOSNotAllowed|DependencyNeverSatisfied|"
            "Reservation ci was deleted|launch failed requeued held|"
            "Job's QOS not permitted to use this partition (gpu allows long not normal)"}}) {
    for (const auto& text : words(reasons, "|")) {
      const auto reason = SlurmReason::of_pending_job(text, "hosts.big.slurm");
      EXPECT_EQ(reason.ends, ends) << text;
      EXPECT_TRUE(ends != Ends::never || !reason.advice.empty()) << text;
    }
  }
}

TEST(SlurmReasons, OnlyLimitsThatCpusCountTowardsAreMetWithFewer) {
  for (const auto& text : words("QOSMaxCpuPerJobLimit AssocGrpCpuLimit QOSMaxMemoryPerUser"))
    EXPECT_EQ(SlurmReason::of_pending_job(text, "").excess, SlurmReason::Excess::cpus) << text;
  for (const auto& text : words("QOSMinCpuNotSatisfied QOSMaxGRESPerJob Priority"))
    EXPECT_EQ(SlurmReason::of_pending_job(text, "").excess, SlurmReason::Excess::nothing) << text;
}

TEST(SlurmReasons, ASubmitErrorHasItsRemedy) {
  for (const auto& [error, remedy] : StringMap{
           {"Access/permission denied", "set hosts.big.ssh to a machine"},
           {"Only batch jobs are accepted or processed", "sbatch"},
           {"Invalid account or account/partition combination specified", "add an --account"},
           {"Requested time limit is invalid (missing or exceeds some limit)", "timeout-minutes"},
           {"Invalid generic resource (gres) specification", "hosts.big.slurm.gres"},
           {"Required partition not available (inactive or drain)", "try again later"},
           {"QOSMaxGRESPerUser; Job violates accounting/QOS policy", "the job alone"},
           {"Unspecified error", "what the site asks for"}}) {
    const auto reason = SlurmReason::of_submit_error(error, "hosts.big.slurm");
    EXPECT_EQ(reason.ends, SlurmReason::Ends::never) << error;
    EXPECT_THAT(reason.advice, testing::HasSubstr(remedy));
  }
}

TEST(SlurmSettings, ArgsOutrankThePartitionInEverySpelling) {
  for (const char* args : {"-p a,b", "-pa,b", "--partition a,b", "-p c --partition=a,b"}) {
    const hosts::SlurmCluster cluster{
        {"big", "", {}, protocol::SlurmSettings{"gpu", "", words(args)}}};
    EXPECT_THAT(cluster.partitions(), testing::ElementsAre("a", "b")) << args;
  }
}

TEST(SlurmSettings, TheClustersConfigurationIsAskedForOnce) {
  const ScratchFolder folder(testing::TempDir() + "heddle-scontrol-");
  const auto program = folder.path() + "/scontrol";
  write_file(program, "#!/bin/sh\necho \"$3\" >> \"$0.log\"\necho 'PrivateData = jobs'\n");
  ASSERT_EQ(::chmod(program.c_str(), S_IRWXU), 0);
  const hosts::SlurmCluster cluster{{"big", "", {}, protocol::SlurmSettings()},
                                    {{"PATH", folder.path()}}};
  EXPECT_FALSE(cluster.chooses_cpus("gpu", true));
  EXPECT_FALSE(cluster.account_is_idle());
  EXPECT_FALSE(cluster.account_is_idle());
  EXPECT_EQ(read_file(program + ".log", 100), "partition\nconfig\n");
}

}  // namespace
}  // namespace heddle::test
