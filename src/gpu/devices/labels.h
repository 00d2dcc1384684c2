#pragma once

#include <map>
#include <string>
#include <string_view>

#include "gpu/devices/gpu_requirement.h"

namespace heddle::gpu {

/// What the labels of `runs-on` say about the machine that they want.
struct LabelReading {
  /// "Windows" or "macOS"; empty for Linux.
  std::string system;
  /// As GitHub names it: "X64", "ARM64", ...; empty for any.
  std::string architecture;
  GpuRequirement gpus;
};

/// The `labels` setting: by label in lower case, the GPUs that it stands for.
using LabelMeanings = std::map<std::string, GpuRequirement>;

/// Goes by whole words, so `amd64` is not AMD. In a job that wants a GPU, a word that looks like a
/// model is taken for one even if it is unknown, so that the job gets no other GPU by mistake.
[[nodiscard]] LabelReading read_labels(const Strings& labels, const LabelMeanings& meanings = {});

/// Whether this is a label of GitHub's standard runners, which have no GPU.
[[nodiscard]] bool is_githubs_label(std::string_view label);

}  // namespace heddle::gpu
