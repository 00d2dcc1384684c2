// The hardware kit, on a minimal Debian that has nothing but the stand-in drivers.

#include "rigs/cmake_project.h"
#include "rigs/stand_in_drivers.h"

namespace heddle::test {
namespace {

using testing::AllOf;

class HardwareKit : public StandInDrivers {};

TEST_F(HardwareKit, UnpacksAndRunsWithOnlyADriver) {
  SKIP_WITHOUT_GPU_TOOLCHAINS();
  start_podman();
  if (IsSkipped()) return;
  set_nvml("gpu0/utilization", "50");
  // The sandbox would keep a job from telling the stand-in for NVML of its memory.
  set_nvml("gpu0/used", cat(700 * kMebibyte));
  environment["SOURCE"] = source_path("");
  environment["BUILD"] = built_path("");
  const auto said = shell(R"sh(
KIT_ARCHS=90-real "$SOURCE/hardware-kit/pack.sh" "$BUILD" "$RIG/kit.tar.gz" > /dev/null
(( $(stat -c %s "$RIG/kit.tar.gz") < 40 << 20 ))
root=$(podman mount "$(podman create localhost/debian true)")
rm "$root"/usr/bin/{git,python3,python,jq,node}
cp "$RIG/kit.tar.gz" "$root/root"
bwrap --bind "$root" / --dev-bind /dev /dev --bind /proc /proc --bind /opt /opt --cap-add ALL --chdir /root \
  env -i PATH=/usr/bin HOME=/root LD_LIBRARY_PATH=/opt/lib NVML_STAND_IN=/opt/nvml HEDDLE_DEDICATED_GPUS=1 sh -c '
    ! command -v bwrap && tar -xf kit.tar.gz && cd heddle-hardware-kit && bash run.sh; echo "exit code $?"
    tar -tf heddle-hardware-results.tar.gz; cat heddle-hardware-results/nvml-busy.txt')sh");
  for (const char* check :
       {"The inventory agrees with the driver", "A job computes on the host",
        "A job computes in the sandbox", "Leases take turns", "Work without a lease is waited for",
        "A killed holder gives its GPU back", "Only the steps of gpu-steps see the GPU",
        "Readings show the work"})
    EXPECT_THAT(said, HasSubstr(cat("| ", check, " | ok |")));
  // CUDA's runtime needs more of a driver than the stand-in has.
  EXPECT_THAT(said,
              AllOf(testing::ContainsRegex("examples is right . (FAILED|not tried)"),
                    HasSubstr("| it needs podman or Docker"),
                    HasSubstr("| The PyTorch extension is right | not tried |"),
                    HasSubstr("results/nvml-idle/gpu1/uuid"), HasSubstr("results/device-files.txt"),
                    HasSubstr(cat("gpu0 uuid: code 0, ", kFirstUuid))));
}

}  // namespace
}  // namespace heddle::test
