#include "gpu/labels.h"

#include <algorithm>

namespace heddle::gpu {
namespace {

/// `prefix`, then at least `digits` digits, then anything.
bool is_numbered(std::string_view word, std::string_view prefix, std::size_t digits) {
  return word.starts_with(prefix) && word.size() >= prefix.size() + digits &&
         all_digits(word.substr(prefix.size(), digits));
}

Strings words_of(const std::string& label) {
  auto text = replace_all(replace_all(ascii_lower(label), "x86_64", "x64"), "sm_", "sm");
  std::ranges::replace_if(text, [](char c) { return !is_alphanumeric(c); }, ' ');
  return words(text);
}

Vendor vendor_of(std::string_view word) {
  constexpr std::string_view kNvidia =
      "nvidia cuda tesla dgx t4 l4 l40 l40s a10 a10g a30 a40 a100 a4000 a5000 a6000 p100 v100 h100 "
      "h200 "
      "gh200 b100 b200 b300 gb200 gb300 3080 3090 4080 4090 5080 5090 g4dn g5 g6 g6e p3 p4d p5 p5e";
  if (among(word, kNvidia) || word.starts_with("rtx") || is_numbered(word, "sm", 2) ||
      is_numbered(word, "cu", 3) || is_numbered(word, "cuda", 1)) {
    return Vendor::nvidia;
  }
  if (among(word, "amd amdgpu hip radeon") || is_numbered(word, "gfx", 2) ||
      is_numbered(word, "mi", 2))
    return Vendor::amd;
  if (among(word, "xpu pvc") || word.starts_with("gaudi") || word.starts_with("tpu"))
    return Vendor::other;
  return Vendor::any;
}

/// 1 for "gpu", 8 for "8gpu", 0 for any other word.
int gpu_count_in(std::string_view word) {
  if (word.ends_with("gpus")) word.remove_suffix(1);
  if (!word.ends_with("gpu")) return 0;
  word.remove_suffix(3);
  if (word.empty()) return 1;
  return all_digits(word) && word.size() <= 3 ? std::stoi(std::string(word)) : 0;
}

void read_platform(std::string_view word, LabelReading& reading) {
  if (word.starts_with("windows") || among(word, "win") || is_numbered(word, "win", 2))
    reading.system = "Windows";
  if (word.starts_with("macos") || among(word, "mac osx darwin")) reading.system = "macOS";
  if (among(word, "x64 amd64")) reading.architecture = "X64";
  if (among(word, "arm arm64 aarch64")) reading.architecture = "ARM64";
  if (among(word, "ppc64 ppc64le")) reading.architecture = "PPC64";
  if (among(word, "s390x riscv64")) reading.architecture = ascii_upper(word);
}

}  // namespace

LabelReading read_labels(const Strings& labels) {
  LabelReading reading;
  for (const auto& label : labels) {
    const auto parts = words_of(label);
    for (const auto& word : parts) read_platform(word, reading);
    if (has(parts, "cpu") || has(parts, "nogpu") || has(parts, "no") || has(parts, "non")) continue;
    for (const auto& word : parts) {
      const auto vendor = vendor_of(word);
      if (vendor != Vendor::any) reading.vendor = vendor;
      reading.gpus = std::max({reading.gpus, gpu_count_in(word), vendor == Vendor::any ? 0 : 1});
    }
    if (has(parts, "multi") && has(parts, "gpu")) reading.gpus = std::max(reading.gpus, 2);
    if (has(parts, "rocm") && reading.gpus > 0 && reading.vendor == Vendor::any)
      reading.vendor = Vendor::amd;
  }
  return reading;
}

}  // namespace heddle::gpu
