#include "rigs/gpu_project.h"

namespace heddle::test {
namespace {

using testing::AllOf;
using testing::Each;
using testing::SizeIs;

constexpr const char* kShowVariables =
    R"( -- sh -c 'echo "$HEDDLE_GPUS|$ROCR_VISIBLE_DEVICES|$HIP_VISIBLE_DEVICES|$CUDA_VISIBLE_DEVICES"')";

class Nvidia : public testing::Test, public GpuProject {
 protected:
  void SetUp() override { SKIP_WITHOUT_NVML_STAND_IN(); }
};

class Amd : public testing::Test, public GpuProject {
 protected:
  void SetUp() override { SKIP_WITHOUT_SHARED_DATA(); }
};

TEST_F(Nvidia, CardsAreListedWithTheirReadingsByOldAndNewDrivers) {
  for (const auto& [driver, used] : StringMap{{"current", "0"}, {"old", "503316480"}}) {
    install_nvidia(2, driver);
    set_nvml("gpu1/celsius", "61");
    set_nvml("gpu1/milliwatts", "71500");
    set_nvml("gpu1/reasons", "69");
    const auto list = heddle("gpus --json").json();
    ASSERT_THAT(list.array(), SizeIs(2));
    Strings seen;
    for (const auto& key : words("id vendor model arch state memory memory_used pci celsius watts"))
      seen.push_back(list.array()[1][key].to_string());
    EXPECT_EQ(join(seen, "|"), cat("GPU-b|nvidia|NVIDIA H100 80GB HBM3|sm_90|free|85520809984|",
                                   used, "|0000:2a:00.0|61|71.5"));
    EXPECT_EQ(list.array()[1]["throttling"].array().at(1).string(), "temperature");
    EXPECT_TRUE(list.array()[0]["celsius"].is_null());
  }
  EXPECT_THAT(heddle("gpus").out,
              HasSubstr("0  GPU-a  NVIDIA H100 80GB HBM3  sm_90  480 MiB of 79.6 GiB  free\n"));
}

TEST_F(Nvidia, ACardInMigModeIsItsMigDevices) {
  install_nvidia(1);
  set_nvml("gpu0/mig", "1 1");
  EXPECT_THAT(heddle("gpus").err, HasSubstr("GPU-a is in MIG mode and has no MIG device"));
  for (const int slot : {0, 3}) {
    set_nvml(cat("gpu0/mig", slot, "/uuid"), cat("MIG-", slot));
    set_nvml(cat("gpu0/mig", slot, "/name"), "NVIDIA H100 80GB HBM3 MIG 3g.40gb");
    set_nvml(cat("gpu0/mig", slot, "/memory"), "42412802048");
    set_nvml(cat("gpu0/mig", slot, "/instance"), cat(slot));
  }
  EXPECT_THAT(gpus("id"), ElementsAre("MIG-0", "MIG-3"));
  EXPECT_THAT(gpus("arch"), Each("sm_90"));
  EXPECT_THAT(gpus("memory"), Each("42412802048"));
  EXPECT_EQ(heddle(cat("lease --label h100 --gpu 1", kShowVariables)).out, "MIG-3|||MIG-3\n");
  EXPECT_THAT(heddle("lease --gpus 2 -- true").err, HasSubstr("cannot be several MIG devices"));

  const std::string xid_on_instance_3 =
      R"( -- sh -c 'echo 8 95 3 >> "$NVML_STAND_IN/gpu0/events"')";
  EXPECT_EQ(heddle(cat("lease --gpu 0", xid_on_instance_3)).err, "");
  EXPECT_THAT(heddle(cat("lease --gpu 1", xid_on_instance_3)).err, HasSubstr("Xid 95"));
  EXPECT_THAT(gpus("state"), ElementsAre("free", "quarantined"));
}

TEST_F(Nvidia, AJetsonsUuidHasNoPrefixSoItGoesByItsIndex) {
  install_nvidia(1);
  set_nvml("gpu0/uuid", "1833c8b5-9aa0-5382-b784-68b7e77eb185");
  set_nvml("gpu0/name", "Orin (nvgpu)");
  EXPECT_EQ(heddle(cat("lease -- heddle lease", kShowVariables)).out,
            "1833c8b5-9aa0-5382-b784-68b7e77eb185|||0\n");
}

TEST_F(Nvidia, ABrokenDriverIsADiagnosis) {
  install_nvidia(1);
  write_job("gpu", "\n- run: 'true'");
  for (const auto& [code, diagnosis] : StringMap{{"9", "kernel driver is not loaded"},
                                                 {"18", "are of different versions"},
                                                 {"999", "NVML error 999"}}) {
    set_nvml("init", code);
    const auto listed = heddle("gpus --json");
    EXPECT_EQ(cat(listed.code, listed.out), "0[]\n");
    EXPECT_THAT(listed.err, HasSubstr(diagnosis));
    const auto doctor = heddle("doctor");
    EXPECT_EQ(doctor.code, 1);
    EXPECT_THAT(doctor.out, AllOf(HasSubstr(diagnosis), HasSubstr("remedy: ")));
    const auto run = heddle("run");
    EXPECT_EQ(run.code, 3);
    EXPECT_THAT(run.out, HasSubstr(diagnosis));
  }
}

TEST_F(Nvidia, OneLostOrDeniedCardDoesNotHideTheOthers) {
  install_nvidia(3);
  set_nvml("gpu0/status", "15");
  set_nvml("gpu1/status", "4");
  EXPECT_THAT(gpus("id"), ElementsAre("GPU-c"));
  EXPECT_THAT(words(heddle("gpus").err, "\n"),
              ElementsAre(HasSubstr("GPU 0 has fallen off the bus")));
}

TEST_F(Nvidia, IndicesCountCardsAlsoLostOnesAndThoseInMigMode) {
  install_nvidia(3);
  set_nvml("gpu0/status", "15");
  set_nvml("gpu1/mig", "1 1");
  set_nvml("gpu1/mig0/uuid", "MIG-0");
  set_nvml("gpu1/mig1/uuid", "MIG-1");
  EXPECT_EQ(heddle("lease --label h100 -- printenv HEDDLE_GPUS").out, "GPU-c\n");
  for (const auto& [value, ids] : StringMap{{"0,2", "GPU-c"},
                                            {"1", "MIG-0, MIG-1"},
                                            {"GPU-b", "MIG-0, MIG-1"},
                                            {"MIG-1", "MIG-1"},
                                            {"3", ""}}) {
    environment["CUDA_VISIBLE_DEVICES"] = value;
    EXPECT_EQ(join(gpus("id")), ids) << value;
  }
  environment.erase("CUDA_VISIBLE_DEVICES");
  shell(
      R"(heddle lease --gpu MIG-0 -- sh -c 'echo 8 79 4294967295 > "$NVML_STAND_IN/gpu1/events"')");
  EXPECT_THAT(gpus("state"), ElementsAre("quarantined", "quarantined", "free"));
  shell("heddle gpus clear GPU-b");
  EXPECT_THAT(gpus("state"), Each("free"));
}

TEST_F(Nvidia, ADeclaredCardThatIsLostIsQuarantined) {
  install_nvidia(2);
  declare(2);
  set_nvml("gpu0/status", "15");
  const auto outcome = heddle("lease -- printenv HEDDLE_GPUS");
  EXPECT_EQ(outcome.out, "GPU-b\n");
  EXPECT_THAT(outcome.err, HasSubstr("GPU-a is now quarantined"));
}

TEST_F(Nvidia, OnlyTheGpusThatHeddleWasGivenAreHandedOut) {
  install_nvidia(4);
  environment["CUDA_VISIBLE_DEVICES"] = "2,GPU-d";
  EXPECT_THAT(gpus("id"), ElementsAre("GPU-c", "GPU-d"));
  EXPECT_EQ(heddle(cat("lease", kShowVariables)).out, "GPU-c|||GPU-c\n");
  EXPECT_THAT(heddle("lease --gpu GPU-a -- true").err, HasSubstr("hidden by CUDA_VISIBLE_DEVICES"));
  environment["CUDA_VISIBLE_DEVICES"] = "";
  const auto none = heddle("lease -- true");
  EXPECT_EQ(none.code, 3);
  EXPECT_THAT(none.err, HasSubstr("CUDA_VISIBLE_DEVICES= hides 4"));
}

TEST_F(Nvidia, ACardDeclaredByItsIndexIsStillTheSameCard) {
  install_nvidia(2);
  write("../other.yml", "hosts: {local: {gpus: [{id: 1}]}}");
  const Background holder(
      *this, "heddle lease --config ../other.yml -- sh -c 'echo $CUDA_VISIBLE_DEVICES; await end'");
  holder.await("GPU-b");
  EXPECT_THAT(gpus("state"), ElementsAre("free", "leased"));
}

TEST_F(Nvidia, TheDoctorFindsAToolkitThatIsTooNewAndAHotCard) {
  install_nvidia(1);
  set_nvml("gpu0/reasons", "64");
  write("../bin/nvcc", "#!/bin/sh\necho 'Cuda compilation tools, release 13.0, V13.0.88'\n");
  const auto report = heddle("doctor --json").json();
  StringMap found;
  for (const auto& check : report["hosts"].array().at(0)["checks"].array()) {
    found[check["topic"].string()] = cat(check["status"].string(), ": ", check["text"].string());
    EXPECT_EQ(check["remedy"].is_null(), check["status"].string() == "ok");
  }
  EXPECT_FALSE(report["healthy"].truthy());
  EXPECT_EQ(found["NVIDIA driver"], "ok: 580.65.06, for CUDA up to 12.8");
  EXPECT_THAT(found["nvcc"], AllOf(HasSubstr("fault: 13.0"), HasSubstr("too old")));
  EXPECT_THAT(found["GPU 0"], AllOf(HasSubstr("warning: "), HasSubstr("slowed by temperature")));
  for (const char* topic :
       {"OS", "CPU", "memory", "disk", "lock folder", "git", "sandbox", "containers"})
    EXPECT_NE(found[topic], "") << topic;
}

TEST_F(Amd, CardsGoByTheirUuid) {
  install_amd("mi210-8gpu");
  EXPECT_THAT(gpus("arch"), AllOf(SizeIs(8), Each("gfx90a")));
  EXPECT_THAT(gpus("model"), Each("AMD Instinct MI210"));
  EXPECT_EQ(gpus("pci").at(0), "0000:63:00.0");
  const auto ids = gpus("id");
  EXPECT_THAT(ids, testing::Contains("GPU-f83f06efb714e6cf"));
  const auto two = cat(ids[0], ',', ids[1]);
  EXPECT_EQ(heddle(cat("lease --label linux-mi210-2", kShowVariables)).out, two + "||0,1|\n");
  EXPECT_EQ(heddle(cat("lease --gpus 8", kShowVariables)).out, join(ids, ",") + "|||\n");
  // A lease inside a lease finds the same card by the number that it inherits.
  EXPECT_EQ(heddle(cat("lease --gpu 5 -- heddle lease", kShowVariables)).out, ids[5] + "||5|\n");
  environment["ROCR_VISIBLE_DEVICES"] = ids[3];
  EXPECT_EQ(heddle(cat("lease", kShowVariables)).out, ids[3] + "||3|\n");
  EXPECT_EQ(heddle("lease --label gfx942 -- true").code, 3);
}

TEST_F(Amd, AJobWithSeveralGpusThatNoDeviceFilesConfineIsWarned) {
  install_amd("mi210-8gpu");
  write_job("mi210-2gpu", "\n- run: 'true'");
  for (const char* command : {"run", "lease --gpus 2 -- true"})
    EXPECT_THAT(heddle(command).log(), HasSubstr("own CUDA_VISIBLE_DEVICES has no effect"));
}

TEST_F(Amd, PartitionsGoByTheirRenderNodeAndIndex) {
  install_amd("mi308-partitioned");
  EXPECT_EQ(
      join(gpus("id"), " "),
      "renderD128 renderD129 renderD130 renderD131 renderD136 renderD137 renderD138 renderD139");
  EXPECT_THAT(heddle("gpus").out, HasSubstr("AMD Instinct MI308X  gfx942  48 GiB"));
  EXPECT_EQ(heddle(cat("lease --gpu renderD136", kShowVariables)).out, "renderD136||4|\n");

  environment["ROCR_VISIBLE_DEVICES"] = "6,3,1";
  environment["HIP_VISIBLE_DEVICES"] = "0,2";
  EXPECT_EQ(heddle(cat("lease --gpus 2 --label mi300", kShowVariables)).out,
            "renderD129,renderD138||1,6|\n");
}

TEST_F(Amd, SysfsGivesProcessesReadingsAndErrors) {
  install_amd("mi210-8gpu");
  environment["ROCR_VISIBLE_DEVICES"] = "0,1";
  write("../sys/class/kfd/kfd/topology/nodes/2/gpu_id", "101\n");
  write("../sys/class/kfd/kfd/topology/nodes/3/gpu_id", "102\n");
  write("../sys/class/kfd/kfd/proc/4321/vram_101", "4096\n");
  write("../sys/class/kfd/kfd/proc/4321/queues/0/gpuid", "102\n");
  const std::string device = "../sys/class/drm/renderD128/device/";
  for (const auto& [file, value] : StringMap{{"gpu_busy_percent", "7"},
                                             {"mem_info_vram_total", "68702699520"},
                                             {"hwmon/hwmon3/temp1_input", "41000"},
                                             {"hwmon/hwmon3/power1_input", "43000000"},
                                             {"ras/umc_err_count", "ue: 1\nce: 9"}})
    write(device + file, value + '\n');
  EXPECT_THAT(gpus("state"), ElementsAre("free", "busy"));
  EXPECT_THAT(gpus("utilization"), ElementsAre("7", ""));
  EXPECT_EQ(cat(gpus("celsius")[0], ' ', gpus("watts")[0], ' ', gpus("memory")[0]),
            "41 43 68702699520");
  EXPECT_THAT(heddle(cat("lease -- sh -c 'echo ue: 3 > ", device, "ras/umc_err_count'")).err,
              HasSubstr("quarantined: it had 2 uncorrected ECC errors"));
}

TEST_F(Amd, ALonePartitionIsNotJudgedByItsCardsMemoryAndAnMi300CountsErrorsElsewhere) {
  install_amd("mi210-8gpu");
  write("../sys/class/kfd/kfd/topology/nodes/2/gpu_id", "101\n");
  const std::string device = "../sys/class/drm/renderD128/device/";
  write(device + "current_compute_partition", "SPX\n");
  write(device + "mem_info_vram_used", "4096\n");
  write(device + "ras/aca_umc", "ue: 0\nce: 0\nde: 0\n");
  EXPECT_EQ(gpus("memory_used").at(0), "4096");
  write(device + "current_compute_partition", "CPX\n");
  EXPECT_EQ(gpus("memory_used").at(0), "");
  EXPECT_THAT(heddle(cat("lease -- sh -c 'echo ue: 1 > ", device, "ras/aca_umc'")).err,
              HasSubstr("quarantined: it had 1 uncorrected ECC error"));
}

TEST(Gpus, ALabelWithoutAModelPrefersADiscreteCard) {
  const GpuProject project;
  project.write("../kfd/topology/nodes/2/properties",
                "simd_count 80\ngfx_target_version 110501\ndrm_render_minor 128\n");
  project.write("../kfd/topology/nodes/10/properties",
                "simd_count 128\ngfx_target_version 120001\ndrm_render_minor 129\n");
  const auto lease = [&](const char* flags) {
    return project.heddle(cat("lease ", flags, kShowVariables)).out;
  };
  EXPECT_EQ(lease("--label gpu"), "renderD129||1|\n");
  EXPECT_EQ(lease("--label gfx1151"), "renderD128||0|\n");
  EXPECT_EQ(project.heddle("lease --gpus 2 -- true").code, 3);
  project.shell("heddle gpus quarantine 1");
  EXPECT_EQ(lease("--label gpu"), "renderD128||0|\n");
}

TEST(Gpus, AMachineWithoutAnyIsNoFault) {
  const GpuProject project;
  EXPECT_EQ(project.heddle("gpus --json").log(), "[]\n");
  const auto doctor = project.heddle("doctor");
  EXPECT_EQ(doctor.code, 0);
  EXPECT_THAT(doctor.out, HasSubstr("none, so jobs that ask for one have no host"));
}

TEST(Gpus, DeclaredOnesAreCompletedAndChecked) {
  const GpuProject project;
  project.configure(
      "hosts: {local: {gpus: [{id: x, model: RTX 4090}, {id: y, arch: 9.0}, {id: z, model: "
      "MI300X}]}}");
  EXPECT_THAT(project.gpus("arch"), ElementsAre("sm_89", "sm_90", "gfx942"));
  EXPECT_THAT(project.gpus("vendor"), ElementsAre("nvidia", "nvidia", "amd"));
  for (const auto& [setting, complaint] :
       StringMap{{"gpus: [{id: a}, {id: a}]", "1:38: error: two GPUs have the id"},
                 {"gpus: [{id: 'a,b'}]", "can have no comma"},
                 {"gpus: [{id: a, vendor: nvida}]", "did you mean \"nvidia\"?"},
                 {"gpus: [{id: a, arch: hopper}]", "write it as sm_90"},
                 {"gpus: [{id: a, vendor: amd, arch: sm_90}]", "no architecture of the vendor"},
                 {"gpus: [{id: a, memory: 80}]", "a number and a unit"},
                 {"health-check: /no/such/check", "is no program"},
                 {"health-check: no-such-check --quick", "is not on PATH"}}) {
    project.configure(cat("hosts: {local: {", setting, "}}"));
    const auto outcome = project.heddle("lease -- true");
    EXPECT_EQ(outcome.code, 2);
    EXPECT_THAT(outcome.err, HasSubstr(complaint));
  }
  project.configure("hosts: {local: {health-check: /no/such/check}}");
  EXPECT_EQ(project.heddle("gpus").code, 0);
}

}  // namespace
}  // namespace heddle::test
