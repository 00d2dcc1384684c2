#include <algorithm>

#include "gpu/devices/amd.h"
#include "support/base/units.h"
#include "support/os/files.h"

namespace heddle::gpu {
namespace {

std::optional<std::uint64_t> number_in(const std::string& file) {
  return parse_unsigned(read_attribute(file));
}

class AmdProbe : public Probe {
 public:
  explicit AmdProbe(const Gpu& gpu)
      : gpu_(gpu), drm_(drm_folder(gpu)), kfd_id_(read_attribute(gpu.source + "/gpu_id")) {
    const auto monitors = list_directory(drm_ + "/hwmon");
    if (!monitors.empty()) hwmon_ = cat(drm_, "/hwmon/", monitors[0]);
    // Ask for the partition mode too, because a cgroup may show only one partition of a card.
    const auto mode = read_attribute(drm_ + "/current_compute_partition");
    is_partition_ = !gpu.card.empty() || among(mode, "DPX TPX QPX CPX");
  }

  Occupancy occupancy() override {
    Occupancy found;
    // The DRM driver's figures are those of the whole card.
    if (!is_partition_) found.memory_used = number_in(drm_ + "/mem_info_vram_used");
    if (found.memory_used && gpu_.integrated)
      *found.memory_used += number_in(drm_ + "/mem_info_gtt_used").value_or(0);
    // KFD does not list graphics programs, so on a graphics card they use memory without appearing
    // as clients.
    found.accounts_for_memory = !kfd_id_.empty() && !gpu_.integrated && !can_drive_a_screen();
    if (kfd_id_.empty()) return found;
    const auto processes = kfd_folder() + "/proc/";
    for (const auto& name : list_directory(processes)) {
      const auto pid = parse_unsigned(name);
      const auto memory = number_in(cat(processes, name, "/vram_", kfd_id_)).value_or(0);
      // A process that uses one GPU also has a little memory on each of the other GPUs.
      if (pid && (memory >= kMebibyte || has_queue_here(processes + name)))
        found.clients.push_back({static_cast<pid_t>(*pid), memory, true});
    }
    return found;
  }

  Sensors sensors() override {
    Sensors found;
    if (const auto busy = number_in(drm_ + "/gpu_busy_percent"); busy && !is_partition_)
      found.utilization = static_cast<double>(*busy);
    found.watts = monitored("/power1_average", "/power1_input", 1e6);
    found.celsius = monitored("/temp1_input", "/temp2_input", 1e3);
    return found;
  }

  std::string fault() override {
    return read_attribute(gpu_.source + "/properties").empty() ? "the driver no longer lists it"
                                                               : "";
  }

  // The file reads "ue: 0", then "ce: 0". On an MI300 the file can be called `aca_umc`.
  std::optional<std::size_t> uncorrected_errors() override {
    auto text = read_attribute(drm_ + "/ras/umc_err_count");
    if (text.empty()) text = read_attribute(drm_ + "/ras/aca_umc");
    const auto parts = words(text, " \n");
    return parts.size() > 1 && parts[0] == "ue:" ? parse_unsigned(parts[1]) : std::nullopt;
  }

 private:
  [[nodiscard]] bool has_queue_here(const std::string& process) const {
    return std::ranges::any_of(list_directory(process + "/queues"), [&](const std::string& queue) {
      return read_attribute(cat(process, "/queues/", queue, "/gpuid")) == kfd_id_;
    });
  }

  [[nodiscard]] bool can_drive_a_screen() const {
    for (const auto& card : list_directory(drm_ + "/drm")) {
      const auto folder = cat(drm_, "/drm/", card, '/');
      for (const auto& connector : list_directory(folder)) {
        if (connector.starts_with(card) && exists(folder + connector + "/status")) return true;
      }
    }
    return false;
  }

  [[nodiscard]] std::optional<double> monitored(const char* file, const char* other_file,
                                                double per_unit) const {
    if (hwmon_.empty()) return std::nullopt;
    auto value = number_in(hwmon_ + file);
    if (!value) value = number_in(hwmon_ + other_file);
    return value ? std::optional(static_cast<double>(*value) / per_unit) : std::nullopt;
  }

  Gpu gpu_;
  std::string drm_;
  std::string hwmon_;
  /// The id of this GPU in KFD's per-process files.
  std::string kfd_id_;
  bool is_partition_ = false;
};

}  // namespace

std::unique_ptr<Probe> open_amd_probe(const Gpu& gpu) {
  return std::make_unique<AmdProbe>(gpu);
}

}  // namespace heddle::gpu
