// What PyTorch's own code makes of the variables that jobs get. Steps only record theirs, and one
// Python then reads them all, since importing PyTorch takes seconds.

#include "rigs/machine_rig.h"

namespace heddle::test {
namespace {

/// Each line of the trace is an expression, a semicolon, and the variables to evaluate it with.
constexpr const char* kTorchReader = R"py(
import os
import torch
from torch import cuda

def on_rocm():
    torch.version.hip = "6.4"
    try:
        return cuda._parse_visible_devices()
    finally:
        torch.version.hip = None

def cards():
    return cuda._transform_uuid_to_ordinals(cuda._parse_visible_devices(), cuda._raw_device_uuid_nvml())

def numbers():
    return [int(entry) for entry in os.environ["CUDA_VISIBLE_DEVICES"].split(",")]

for line in open(os.environ["TRACE"]):
    expression, variables = line.split(";")
    for name in [name for name in os.environ if name.endswith("_VISIBLE_DEVICES")]:
        del os.environ[name]
    os.environ.update(each.split("=") for each in variables.split())
    print(eval(expression))
)py";

class TorchRig : public MachineRig {
 protected:
  void use_python(const char* variable) {
    SKIP_WITHOUT_NVML_STAND_IN();
    python_ = get_variable(variable);
    if (python_.empty()) GTEST_SKIP() << "skipped: " << variable << " is not set";
    MachineRig::SetUp();
  }

  /// Runs a job in which `ask EXPRESSION` records a question, and which does so in `script`.
  void record(const std::string& label, const std::string& script, const std::string& flags = "") {
    write_job(label, cat(R"(
- run: |
    ask() { echo "$1;" $(env | grep _VISIBLE_DEVICES=) >> "$TRACE"; }
    )",
                         script));
    const auto outcome = run(flags);
    EXPECT_EQ(outcome.code, 0) << outcome.log();
  }

  [[nodiscard]] Strings answers() const {
    return words(shell(cat(shell_quote(python_), " -c ", shell_quote(kTorchReader))), "\n");
  }

  /// Three cards, of which jobs get the last two.
  void install_cards() {
    install_nvidia(3);
    set_nvml("gpu1/minor", "0");
    set_nvml("gpu2/minor", "1");
    shell("heddle gpus quarantine 0");
  }

 private:
  std::string python_;
};

class TorchParsing : public TorchRig {
 protected:
  void SetUp() override { use_python("HEDDLE_TEST_TORCH_PYTHON"); }
};

class CudaTorchCounting : public TorchRig {
 protected:
  void SetUp() override { use_python("HEDDLE_TEST_CUDA_TORCH_PYTHON"); }
};

TEST_F(TorchParsing, FindsExactlyTheLeaseOfEitherVendor) {
  SKIP_WITHOUT_SHARED_DATA();
  install_cards();
  record("h100-2gpu", "ask 'numbers(), cuda._device_count_nvml()'");
  record("h100-2gpu", "ask 'cards(), cuda._device_count_nvml()'", "--isolation none");
  set_nvml("gpu0/uuid", "1833c8b5-9aa0-5382-b784-68b7e77eb185");
  shell("rm -r ../nvml/gpu[12]");
  record("gpu", "ask 'cuda._parse_visible_devices()'", "--isolation none");

  shell("rm -r ../nvml/gpu0");
  install_amd("mi210-8gpu");
  environment["ROCR_VISIBLE_DEVICES"] = "0,1";
  record("mi210-2gpu",
         "ask 'on_rocm()'; CUDA_VISIBLE_DEVICES=1 ask 'on_rocm()'; "
         "HIP_VISIBLE_DEVICES=1 ask 'on_rocm()'; ROCR_VISIBLE_DEVICES=1 ask 'on_rocm()'");
  environment["ROCR_VISIBLE_DEVICES"] = "5,6";
  record("mi210-2gpu", "ask 'on_rocm()'", "--isolation none");
  record("ubuntu-latest", "ask 'on_rocm()'", "--isolation none");

  install_nvidia(3);
  EXPECT_THAT(answers(), ElementsAre("([0, 1], 2)", "([1, 2], 2)", "[0]", "[0, 1]", "[1]", "[1]",
                                     "[0]", "[5, 6]", "[]"));
}

TEST_F(CudaTorchCounting, GivesTheSizeOfTheLease) {
  install_cards();
  for (const char* flags : {"", "--isolation none"}) {
    record("h100-2gpu", "ask 'cuda.device_count()'", flags);
    record("h100", "ask 'cuda.device_count(), cuda._get_nvml_device_index(0)'", flags);
  }
  record("ubuntu-latest", "ask 'cuda.device_count()'", "--isolation none");
  EXPECT_THAT(answers(), ElementsAre("2", "(1, 0)", "2", "(1, 1)", "0"));
}

}  // namespace
}  // namespace heddle::test
