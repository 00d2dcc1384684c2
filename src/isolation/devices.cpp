#include "isolation/devices.h"

#include <fcntl.h>

#include <algorithm>

#include "base/files.h"

namespace heddle::isolation {
namespace {

Strings files_like(const std::string& folder, std::string_view prefix) {
  Strings files;
  for (const auto& name : list_directory(folder)) {
    if (name.starts_with(prefix) && all_digits(name.substr(prefix.size())))
      files.push_back(cat(folder, '/', name));
  }
  return files;
}

/// Of a declared GPU that no driver knows, it cannot be told which file is its own.
Strings files_of(const protocol::Gpu& gpu) {
  if (gpu.vendor == protocol::kAmd) {
    auto files = gpu.node.empty() ? files_like("/dev/dri", "renderD") : Strings{gpu.node};
    files.insert(files.end(), {"/dev/kfd", "/dev/dxg"});
    return files;
  }
  auto files = gpu.node.empty() ? files_like("/dev", "nvidia") : Strings{gpu.node};
  files.insert(files.end(),
               {"/dev/nvidiactl", "/dev/nvidia-uvm", "/dev/nvidia-uvm-tools", "/dev/nvidia-modeset",
                "/dev/nvidia-caps", "/dev/nvidia-caps-imex-channels", "/dev/dxg", "/dev/nvmap",
                "/dev/nvgpu"});
  return files;
}

}  // namespace

Strings device_files(const protocol::Gpus& gpus) {
  Strings files;
  for (const auto& gpu : gpus) {
    for (auto& file : files_of(gpu)) {
      if (!has(files, file) && exists(file)) files.push_back(std::move(file));
    }
  }
  return files;
}

// Slurm may have closed the others, which only opening them shows.
bool would_open_others(const protocol::Gpus& gpus) {
  if (std::ranges::none_of(gpus, [](const auto& gpu) { return gpu.node.empty(); })) return false;
  const auto files = gpus[0].vendor == protocol::kAmd ? files_like("/dev/dri", "renderD")
                                                      : files_like("/dev", "nvidia");
  return std::ranges::count_if(files, [](const std::string& file) {
           return static_cast<bool>(Fd(::open(file.c_str(), O_RDONLY | O_CLOEXEC)));
         }) > std::ssize(gpus);
}

protocol::Gpus renumbered(protocol::Gpus gpus, const protocol::Gpus& attached) {
  if (!std::ranges::all_of(attached, [](const auto& gpu) { return exists(gpu.node); })) return gpus;
  for (auto& gpu : gpus) {
    if (gpu.vendor != protocol::kAmd || !all_digits(gpu.selector)) continue;
    // KFD lists render nodes in the order of their numbers, which all have three digits.
    gpu.selector = cat(std::ranges::count_if(attached, [&](const auto& other) {
      return other.vendor == protocol::kAmd && other.node < gpu.node;
    }));
  }
  return gpus;
}

}  // namespace heddle::isolation
