#include <cstdlib>

#include "gpu/devices/nvidia.h"
#include "gpu/devices/telemetry.h"
#include "gpu/devices/visibility.h"
#include "job/steps/gpu_variables.h"
#include "rigs/project.h"
#include "support/os/files.h"

namespace heddle::test {
namespace {

gpu::Gpus leased(const char* vendor, const Strings& selectors) {
  gpu::Gpus gpus;
  for (const auto& selector : selectors) {
    auto& gpu = gpus.emplace_back(gpu::Gpu{"id-" + selector, vendor});
    gpu.selector = gpu.key = selector;
  }
  return gpus;
}

std::string confined(StringMap environment, const gpu::Gpus& gpus, const Strings& vendors,
                     bool by_files = false) {
  gpu::confine(environment, gpus, vendors, by_files);
  environment.erase("HEDDLE_GPUS");
  Strings shown;
  for (const auto& [name, value] : environment)
    shown.push_back(cat(split(name, '_')[0], '=', value));
  return join(shown, " ");
}

TEST(Visibility, AmdsProgramsGetOneVariableWithNumbers) {
  auto gpus = leased("amd", {"5", "7"});
  EXPECT_EQ(confined({}, gpus, {"amd"}), "HIP=5,7");
  for (const auto& name : words("HIP_VISIBLE_DEVICES ROCR_VISIBLE_DEVICES CUDA_VISIBLE_DEVICES"))
    EXPECT_EQ(confined({{name, "1"}}, gpus, {"amd"}), "HIP=7");
  EXPECT_EQ(
      confined({{"ROCR_VISIBLE_DEVICES", "1,0"}, {"HIP_VISIBLE_DEVICES", "1"}}, gpus, {"amd"}),
      "HIP=5");
  EXPECT_THAT(gpu::visibility_warning(gpus, {"amd"}, false), HasSubstr("has no effect"));
  EXPECT_EQ(gpu::visibility_warning(gpus, {"amd"}, true), "");
  for (auto& gpu : gpus) gpu.machine_count = 2;
  EXPECT_EQ(confined({}, gpus, {"amd"}), "");
  EXPECT_EQ(confined({}, gpus, {"amd", "nvidia"}), "CUDA= HIP=5,7 NVIDIA=void");
}

TEST(Visibility, WhereDeviceFilesConfineAJobNumbersCountItsLease) {
  const Strings both = {"nvidia", "amd"};
  const auto cards = leased("nvidia", {"GPU-c", "GPU-d"});
  for (const auto& [written, seen] :
       StringMap{{"1", "1"}, {"1,0", "1,0"}, {"GPU-d", "1"}, {"", ""}, {"4,5", "0,1"}}) {
    EXPECT_EQ(confined({{"CUDA_VISIBLE_DEVICES", written}}, cards, both, true),
              cat("CUDA=", seen, " NVIDIA=GPU-c,GPU-d"));
  }
  const auto amd = leased("amd", {"5", "7"});
  EXPECT_EQ(confined({}, amd, both, true), "CUDA=0,1 NVIDIA=void");
  EXPECT_EQ(confined({{"HIP_VISIBLE_DEVICES", "1"}}, amd, {"amd"}, true), "HIP=1");
  EXPECT_EQ(confined({{"ROCR_VISIBLE_DEVICES", "1"}}, amd, {"amd"}, true), "ROCR=1");
  EXPECT_EQ(confined({}, {}, {"amd"}, true), "");
}

TEST(Visibility, DeviceFilesConfineAJobOnlyIfItsOwnAreKnown) {
  auto gpus = leased("nvidia", {"MIG-a"});
  EXPECT_FALSE(gpu::files_confine_to(gpus, gpus, false));
  EXPECT_TRUE(gpu::files_confine_to(gpus, gpus, true));
  gpus[0].node = "/dev/nvidia0";
  gpus[0].card = "GPU-a";
  EXPECT_FALSE(gpu::files_confine_to(gpus, gpus, false));
  gpus[0].gpu_instance = gpus[0].compute_instance = 0;
  EXPECT_TRUE(gpu::files_confine_to(gpus, gpus, false));
  EXPECT_FALSE(gpu::files_confine_to({}, gpus, true));
}

TEST(Visibility, TheOtherVendorIsHidden) {
  const Strings both = {"nvidia", "amd"};
  const auto card = leased("nvidia", {"GPU-b"});
  EXPECT_EQ(confined({}, leased("amd", {"1"}), both), "CUDA= HIP=1 NVIDIA=void");
  EXPECT_EQ(confined({}, card, both), "CUDA=GPU-b NVIDIA=GPU-b");
  EXPECT_EQ(confined({{"HIP_VISIBLE_DEVICES", "0"}}, card, both), "CUDA=GPU-b HIP= NVIDIA=GPU-b");
  EXPECT_EQ(confined({}, leased("nvidia", {"1"}), both), "CUDA=1 HIP= NVIDIA=1");
  EXPECT_EQ(confined({{"CUDA_VISIBLE_DEVICES", "0"}}, {}, both), "CUDA= NVIDIA=void");
  EXPECT_EQ(confined({}, {}, {"amd"}), "CUDA=");
  EXPECT_EQ(confined({{"CUDA_VISIBLE_DEVICES", "0"}}, {}, {}), "CUDA=0");
}

TEST(Visibility, AWorkflowsOwnValueChoosesWithinTheLease) {
  const auto gpus = leased("nvidia", {"GPU-c", "GPU-d"});
  for (const auto& [written, seen] : StringMap{{"0", "GPU-c"},
                                               {"1,0", "GPU-d,GPU-c"},
                                               {"", ""},
                                               {"-1", ""},
                                               {"0,1,2,3", "GPU-c,GPU-d"},
                                               {"GPU-a", "GPU-c,GPU-d"}}) {
    EXPECT_EQ(confined({{"CUDA_VISIBLE_DEVICES", written}, {"NVIDIA_VISIBLE_DEVICES", "all"}}, gpus,
                       {"nvidia"}),
              cat("CUDA=", seen, " NVIDIA=GPU-c,GPU-d"));
  }
}

TEST(Visibility, ABadEntryEndsTheList) {
  const auto gpus = leased("nvidia", {"GPU-aa1", "GPU-aa2", "GPU-bb"});
  const auto picked = [&](const char* value) {
    return join(protocol::ids_of(gpu::select(gpus, value)));
  };
  EXPECT_EQ(picked("2,7,0"), "id-GPU-bb");
  EXPECT_EQ(picked("GPU-b, 0,0,1"), "id-GPU-bb, id-GPU-aa1");
  EXPECT_EQ(picked("GPU-aa,2"), "");
}

TEST(Visibility, AnAllocationKeepsSlurmsNumbersInOneVariable) {
  const auto seen = [](const gpu::Gpus& gpus, StringMap environment, const char* name) {
    const protocol::GpuRequest request{.count = 2, .allocated = true};
    const job::GpuVariables variables(request, {gpus});
    EXPECT_TRUE(variables.is_in_charge());
    variables.apply_to(environment);
    return lookup(environment, name);
  };
  constexpr const char* kName = "CUDA_VISIBLE_DEVICES";
  ::setenv(kName, "2,3", 1);
  auto cards = leased("nvidia", {"GPU-c", "GPU-d"});
  for (auto& card : cards) card.id = card.selector;
  EXPECT_EQ(seen(cards, {}, kName), "2,3");
  EXPECT_EQ(seen(cards, {{kName, "0"}}, kName), "2");
  EXPECT_EQ(seen(cards, {}, "NVIDIA_VISIBLE_DEVICES"), "GPU-c,GPU-d");
  EXPECT_EQ(seen(leased("amd", {"2", "3"}), {}, "HIP_VISIBLE_DEVICES"), "2,3");
  ::unsetenv(kName);
}

TEST(Xids, OnlyThoseThatNeedARepairQuarantineUnlessASettingNamesThem) {
  using enum gpu::XidAction;
  for (const std::size_t xid : {48U, 79U, 95U, 109U, 119U})
    EXPECT_EQ(gpu::action_for_xid(xid, {}), quarantine) << xid;
  for (const std::size_t xid : {8U, 32U, 39U, 69U, 94U, 137U, 145U, 999U})
    EXPECT_EQ(gpu::action_for_xid(xid, {}), warn) << xid;
  EXPECT_EQ(gpu::action_for_xid(31, {}), ignore);
  EXPECT_EQ(gpu::action_for_xid(109, {{109}, {}}), ignore);
  EXPECT_EQ(gpu::action_for_xid(31, {{}, {31}}), quarantine);
}

TEST(Telemetry, NoticesTheBriefestOpenOfTheDevice) {
  const TemporaryFolder folder;
  folder.write("nvidia0", "");
  gpu::Gpu gpu;
  gpu.node = folder.path("nvidia0");
  gpu::Probe silent;
  gpu::Telemetry telemetry({{gpu, &silent}});
  EXPECT_EQ(telemetry.take().at(0).opened, false);
  EXPECT_EQ(read_attribute(gpu.node), "");
  EXPECT_EQ(telemetry.take().at(0).opened, true);
  EXPECT_EQ(telemetry.take().at(0).opened, false);
}

}  // namespace
}  // namespace heddle::test
