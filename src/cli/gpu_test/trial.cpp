#include "cli/gpu_test/trial.h"

#include <algorithm>
#include <array>

#include "support/os/files.h"

namespace heddle::gpu_test {
namespace {

/// HIP leaves out the PCI function, by which the partitions of a card differ.
bool is_same_gpu(const gpu::Gpu& gpu, const std::string& device) {
  if (gpu.source.empty()) return true;  // No driver has reported an id to compare.
  if (gpu.vendor == gpu::kAmd) return gpu.pci.starts_with(device.substr(0, device.rfind('.')));
  return ascii_lower(gpu.source).ends_with(device);
}

std::string describe_visibility(const gpu::Gpu& gpu, const Strings& devices) {
  if (std::ranges::none_of(devices, [&](const auto& each) { return is_same_gpu(gpu, each); }))
    return "another GPU";
  return devices.size() == 1 ? "leased only" : "others too";
}

void judge_visibility(const Transcript& transcript, Trial& trial) {
  if (transcript.visible.empty()) return;
  trial.visible = describe_visibility(trial.gpu, transcript.visible);
  if (trial.visible != "leased only") {
    trial.problem = cat("the driver shows ", join(transcript.visible));
    return;
  }
  // Under WSL2 all GPUs share one device file, so only the variables keep them apart.
  if (transcript.reachable.empty() || exists("/dev/dxg")) return;
  trial.visible = describe_visibility(trial.gpu, transcript.reachable);
  if (trial.visible != "leased only")
    trial.problem = cat("without its variables, a program reaches ", join(transcript.reachable));
}

std::string_view describe_memory(Observed::Memory memory) {
  constexpr std::array kWords = {"came back", "missing", "not reported", "cannot tell"};
  return kWords.at(static_cast<std::size_t>(memory));
}

std::string problem_of_computing(const Observed& observed) {
  const auto& transcript = observed.transcript;
  if (!transcript.failure.empty()) return transcript.failure;
  if (!transcript.answer.empty() && transcript.answer != kRight) return transcript.answer;
  if (transcript.answer.empty() && !transcript.last_call.empty())
    return cat(transcript.last_call, " did not return: ", observed.job_failure);
  if (!observed.job_failure.empty()) return observed.job_failure;
  return transcript.answer.empty() ? "the job gave no answer" : "";
}

}  // namespace

std::string_view name_of(TrialIsolation isolation) {
  if (isolation == TrialIsolation::host) return "host";
  return isolation == TrialIsolation::sandbox ? "sandbox" : "container";
}

Trial Trial::judge(gpu::Gpu gpu, TrialIsolation isolation, const Observed& observed) {
  Trial trial{std::move(gpu), isolation};
  trial.warnings = observed.warnings;
  const auto& transcript = observed.transcript;
  if (!transcript.answer.empty()) {
    trial.answer = transcript.answer == kRight ? kRight : "wrong";
    trial.memory = describe_memory(observed.memory);
  }
  judge_visibility(transcript, trial);
  if (auto problem = problem_of_computing(observed); !problem.empty())
    trial.problem = std::move(problem);
  if (!observed.quarantine.empty()) {
    trial.problem +=
        cat(trial.problem.empty() ? "" : "; ", "the GPU is quarantined: ", observed.quarantine);
  } else if (trial.problem.empty() && observed.memory == Observed::Memory::missing) {
    trial.problem = "the job's memory is still in use";
  }
  return trial;
}

}  // namespace heddle::gpu_test
