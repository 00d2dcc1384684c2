#pragma once

#include "rigs/machine_rig.h"

namespace heddle::test {

/// A machine with two H100s, on which the stand-ins for NVML and for CUDA's driver answer.
class StandInDrivers : public MachineRig {
 protected:
  static constexpr const char* kFirstUuid = "GPU-0a1b2c3d-0000-4000-8000-00000000aaaa";
  static constexpr const char* kSecondUuid = "GPU-0a1b2c3d-0000-4000-8000-00000000bbbb";

  void SetUp() override {
    MachineRig::SetUp();
    if (IsSkipped()) return;
    if (!exists(built_path("tests/cuda-stand-in/libcuda.so.1")))
      GTEST_SKIP() << "skipped: there is no cuda.h, and no conda to get cuda-cudart-dev with";
    install_nvidia(2);
    int index = 0;
    for (const char* uuid : {kFirstUuid, kSecondUuid}) {
      set_nvml(cat("gpu", index, "/uuid"), uuid);
      set_nvml(cat("gpu", index, "/minor"), cat(index));
      ++index;
    }
    // A sandbox sees /opt, as it does a real driver's files.
    shell(
        cat("mount -t tmpfs -o mode=755 none /opt; mv ../nvml /opt; ln -s /opt/nvml ../nvml; "
            "mkdir /opt/lib; cp -L ",
            shell_quote(built_path("tests")),
            "/{nvml-current/libnvidia-ml,cuda-stand-in/libcuda}.so.1 /opt/lib"));
    environment["NVML_STAND_IN"] = "/opt/nvml";
    environment["LD_LIBRARY_PATH"] = "/opt/lib";
  }
};

}  // namespace heddle::test
