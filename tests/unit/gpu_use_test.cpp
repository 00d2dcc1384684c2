#include "base/files.h"
#include "gpu/telemetry.h"
#include "gpu/visibility.h"
#include "support/project.h"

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

std::string confined(StringMap environment, const gpu::Gpus& gpus, const Strings& vendors) {
  gpu::confine(environment, gpus, vendors);
  environment.erase("HEDDLE_GPUS");
  Strings shown;
  for (const auto& [name, value] : environment)
    shown.push_back(cat(split(name, '_')[0], '=', value));
  return join(shown, " ");
}

TEST(Visibility, HipCountsWhatRocrHasLeft) {
  const auto gpus = leased("amd", {"5", "GPU-084cafeae17e7696"});
  EXPECT_EQ(confined({}, gpus, {"amd"}), "CUDA=0,1 HIP=0,1 ROCR=5,GPU-084cafeae17e7696");
  EXPECT_EQ(confined({{"HIP_VISIBLE_DEVICES", "1"}}, gpus, {"amd"}),
            "CUDA=1 HIP=1 ROCR=5,GPU-084cafeae17e7696");
  EXPECT_EQ(confined({{"ROCR_VISIBLE_DEVICES", "0"}}, gpus, {"amd"}), "CUDA=0 HIP=0 ROCR=5");
}

TEST(Visibility, TheOtherVendorIsHidden) {
  const Strings both = {"nvidia", "amd"};
  EXPECT_EQ(confined({}, leased("amd", {"1"}), both), "CUDA= HIP=0 NVIDIA=void ROCR=1");
  EXPECT_EQ(confined({}, leased("nvidia", {"GPU-b"}), both), "CUDA=GPU-b HIP= NVIDIA=GPU-b ROCR=");
  EXPECT_EQ(confined({{"CUDA_VISIBLE_DEVICES", "0"}}, {}, both), "CUDA= HIP= NVIDIA=void ROCR=");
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
