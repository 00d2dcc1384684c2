#pragma once

#include <map>
#include <string>
#include <string_view>

#include "gpu/devices/gpu_requirement.h"

namespace heddle::gpu {

/// The kind of machine that a job's `runs-on` labels ask for.
struct LabelReading {
  /// "Windows" or "macOS"; empty for Linux.
  std::string system;
  /// The CPU architecture as GitHub names it, such as "X64" or "ARM64"; empty for any.
  std::string architecture;
  GpuRequirement gpus;
};

/// The `labels` setting, which maps a label in lower case to the GPUs that it stands for.
using LabelMeanings = std::map<std::string, GpuRequirement>;

/// Works out which machine `labels` ask for. Only whole words match, so `amd64` does not mean an
/// AMD GPU. If the job asks for a GPU, an unknown word that looks like a model name is treated as
/// one, so that the job does not get a different GPU by mistake.
[[nodiscard]] LabelReading read_labels(const Strings& labels, const LabelMeanings& meanings = {});

/// Returns whether `label` names one of GitHub's standard runners, which have no GPU.
[[nodiscard]] bool is_githubs_label(std::string_view label);

}  // namespace heddle::gpu
