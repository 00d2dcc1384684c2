#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <limits>
#include <utility>

#include "gpu/devices/nvidia.h"
#include "gpu/devices/nvml.h"
#include "support/base/error.h"
#include "support/os/environment.h"
#include "support/os/files.h"

namespace heddle::gpu {
namespace {

using namespace nvml;

/// The Xids for which docs.nvidia.com/deploy/xid-errors, in October 2025, gave as the first action
/// a reset of the GPU, a restart of the machine (79, 151), or a check of its memory (48) or its
/// power cables (54). An NVLink error needs a reset only in some cases, and the driver's recovery
/// action reports those.
constexpr auto kXidsThatNeedRepair = std::to_array<std::size_t>(
    {46, 48, 54, 62, 64, 79, 95, 109, 110, 119, 120, 136, 140, 143, 151, 155, 156, 158});

/// The Xids that a program causes by a mistake such as an illegal address, or by being killed.
/// Tests do both on purpose. Xid 63 says that a row of memory was remapped as it should be.
constexpr auto kHarmlessXids = std::to_array<std::size_t>({13, 31, 43, 45, 63});

constexpr auto kThrottleCauses = std::to_array<std::pair<std::uint64_t, std::string_view>>({
    {0x4, "power cap"},
    {0x8, "hardware slowdown"},
    {0x20 | 0x40, "temperature"},
    {0x80, "power brake"},
});

/// Returns why heddle may not see all processes on a GPU, or an empty string if it sees them all.
/// The driver does not list a process that has no pid in the caller's pid namespace.
std::string why_processes_are_unseen() {
  constexpr ino_t kFirstPidNamespace = 0xEFFFFFFC;  // the same in every kernel
  if (get_variable("HEDDLE_DEDICATED_GPUS") == "1") return {};
  if (exists("/dev/dxg")) return "under WSL2, heddle cannot see the programs of Windows";
  struct stat own{};
  if (::stat("/proc/self/ns/pid", &own) != 0 || own.st_ino == kFirstPidNamespace) return {};
  return "heddle runs in a container, and cannot see the processes outside it";
}

class NvidiaProbe : public Probe {
 public:
  NvidiaProbe(const Library& nvml, const Gpu& gpu)
      : nvml_(nvml), memory_(gpu.memory), integrated_(gpu.integrated) {
    unsigned count = 0;
    nvml.count(&count);
    for (unsigned index = 0; index < count && card_ == nullptr; ++index) {
      Device device = nullptr;
      if (nvml.device_at(index, &device) == kSuccess &&
          text_of(nvml.uuid, device) == (gpu.card.empty() ? gpu.source : gpu.card))
        card_ = device;
    }
    device_ = gpu.card.empty() || card_ == nullptr ? card_ : find_mig_device(gpu.source);
  }
  NvidiaProbe(const NvidiaProbe&) = delete;
  NvidiaProbe& operator=(const NvidiaProbe&) = delete;
  ~NvidiaProbe() override { stop_watching(); }

  Occupancy occupancy() override {
    Occupancy found;
    if (device_ == nullptr) return found;
    if (MemoryV2 memory; nvml_.memory_v2(device_, &memory) == kSuccess) {
      found.memory_used = memory.used;
    } else if (Memory old{}; nvml_.memory(device_, &old) == kSuccess) {
      found.memory_used = old.used;
    }
    found.why_unseen = why_unseen_;
    add_clients(nvml_.graphics_processes, false, found);
    const bool listed = add_clients(nvml_.compute_processes, true, found);
    add_clients(nvml_.mps_processes, true, found);
    // Where GPU memory is a NUMA node, the kernel keeps its page cache there.
    unsigned node = 0;
    const bool is_numa = nvml_.numa_node(card_, &node) == kSuccess && static_cast<int>(node) >= 0;
    found.accounts_for_memory = listed && !is_numa && !integrated_;
    return found;
  }

  Sensors sensors() override {
    Sensors found;
    if (device_ == nullptr) return found;
    if (Utilization rates{}; nvml_.utilization(device_, &rates) == kSuccess)
      found.utilization = rates.gpu;
    if (unsigned milliwatts = 0; nvml_.milliwatts(card_, &milliwatts) == kSuccess)
      found.watts = milliwatts / 1000.0;
    if (unsigned celsius = 0; nvml_.temperature(card_, 0, &celsius) == kSuccess) {
      found.celsius = celsius;
    } else if (Temperature reading; nvml_.temperature_v(card_, &reading) == kSuccess) {
      found.celsius = reading.celsius;
    }
    if (std::uint64_t reasons = 0; nvml_.clock_reasons(card_, &reasons) == kSuccess) {
      auto& causes = found.throttling.emplace();
      for (const auto& [bits, cause] : kThrottleCauses) {
        if ((reasons & bits) != 0) causes.emplace_back(cause);
      }
    }
    return found;
  }

  ComputeMode compute_mode() override {
    int mode = kComputeShared;
    if (card_ == nullptr || nvml_.compute_mode(card_, &mode) != kSuccess || mode == kComputeShared)
      return ComputeMode::shared;
    return mode == kComputeProhibited ? ComputeMode::prohibited : ComputeMode::exclusive;
  }

  void watch_for_errors(const protocol::XidSettings& xids) override {
    xids_ = xids;
    stop_watching();
    if (device_ == nullptr) return;
    // Ask only for supported events: one unsupported bit would make the whole registration fail.
    std::uint64_t supported = 0;
    if (nvml_.supported_events(card_, &supported) != kSuccess ||
        nvml_.create_events(&events_) != kSuccess ||
        nvml_.register_events(card_, supported & (kXidEvent | kDoubleBitEccEvent), events_) !=
            kSuccess)
      stop_watching();
  }

  std::string fault() override {
    if (device_ == nullptr) return "the driver no longer lists it";
    if (auto event = next_harmful_event(); !event.empty()) return event;
    card_is_faulty_ = true;
    MemoryV2 memory;
    Utilization rates{};
    for (const auto status :
         {nvml_.memory_v2(device_, &memory), nvml_.utilization(card_, &rates)}) {
      if (status == kGpuIsLost) return "it has fallen off the bus";
      if (status == kResetRequired) return "the driver says that it needs a reset";
    }
    if (unsigned corrected = 0, uncorrected = 0, pending = 0, failed = 0;
        nvml_.remapped_rows(card_, &corrected, &uncorrected, &pending, &failed) == kSuccess &&
        failed != 0)
      return "it could not remap a faulty row of its memory";
    return recovery_action();
  }

  [[nodiscard]] Strings warnings() const override {
    if (other_xids_.empty()) return {};
    return {cat("the driver reported Xid ", join(other_xids_),
                ", which by itself needs no repair; \"sudo dmesg\" tells more")};
  }

  [[nodiscard]] bool fault_affects_card() const override { return card_is_faulty_; }

  std::optional<std::size_t> uncorrected_errors() override {
    constexpr int kUncorrected = 1;
    constexpr int kSinceDriverLoad = 0;
    std::uint64_t count = 0;
    if (card_ == nullptr ||
        nvml_.ecc_errors(card_, kUncorrected, kSinceDriverLoad, &count) != kSuccess)
      return std::nullopt;
    return count;
  }

 private:
  [[nodiscard]] Device find_mig_device(const std::string& uuid) const {
    unsigned slots = 0;
    nvml_.mig_slots(card_, &slots);
    for (unsigned slot = 0; slot < slots; ++slot) {
      Device part = nullptr;
      if (nvml_.mig_device_at(card_, slot, &part) == kSuccess && text_of(nvml_.uuid, part) == uuid)
        return part;
    }
    return nullptr;
  }

  /// Adds the processes of one NVML list to `into.clients`. A process that was in an earlier list
  /// keeps its entry. Returns false if the driver does not provide the list.
  bool add_clients(const Library::Processes& list, bool computes, Occupancy& into) const {
    std::vector<Process> processes(16);
    auto count = static_cast<unsigned>(processes.size());
    auto status = list(device_, &count, processes.data());
    for (int tries = 0; status == kInsufficientSize && tries < 8; ++tries) {
      count = std::min(count, 1U << 16U) + 16;
      processes.resize(count);
      status = list(device_, &count, processes.data());
    }
    if (status != kSuccess) return false;
    processes.resize(std::min<std::size_t>(count, processes.size()));
    const auto known = static_cast<std::ptrdiff_t>(into.clients.size());
    for (const auto& process : processes) {
      const auto pid = static_cast<pid_t>(process.pid);
      const bool measured = process.memory != std::numeric_limits<std::uint64_t>::max();
      const auto last = into.clients.begin() + known;
      if (const auto earlier = std::ranges::find(into.clients.begin(), last, pid, &Client::pid);
          earlier != last) {
        // A browser or compositor is in the compute list too, but does not use this much memory.
        earlier->computes |= measured && process.memory > std::max(2048 * kMebibyte, memory_ / 4);
        continue;
      }
      const bool serves = read_attribute(cat("/proc/", pid, "/comm")) == "nvidia-cuda-mps";
      if (serves) into.mps_server = pid;
      into.clients.push_back(
          {pid, measured ? std::optional(process.memory) : std::nullopt, computes && !serves});
    }
    return true;
  }

  [[nodiscard]] std::string next_harmful_event() {
    constexpr int kMostEvents = 10'000;
    Event event{};
    for (int seen = 0; events_ != nullptr && seen < kMostEvents &&
                       nvml_.wait_for_event(events_, &event, 0) == kSuccess;
         ++seen) {
      if (unsigned own = 0; device_ != card_ && event.gpu_instance != ~0U &&
                            nvml_.gpu_instance(device_, &own) == kSuccess &&
                            event.gpu_instance != own)
        continue;
      card_is_faulty_ = event.gpu_instance == ~0U;
      if (event.type == kDoubleBitEccEvent) return "it had an uncorrected ECC error";
      if (event.type != kXidEvent) continue;
      const auto action = action_for_xid(event.data, xids_);
      if (action == XidAction::quarantine) return cat("the driver reported Xid ", event.data);
      if (action == XidAction::warn && !has(other_xids_, cat(event.data)))
        other_xids_.push_back(cat(event.data));
    }
    return {};
  }

  /// Returns a fault if the driver itself asks for a reset or a reboot. Older drivers do not report
  /// a recovery action.
  [[nodiscard]] std::string recovery_action() const {
    FieldValue field{kRecoveryActionField};
    if (nvml_.field_values(card_, 1, &field) != kSuccess || field.status != kSuccess) return {};
    const auto action = static_cast<unsigned>(field.value);
    if (action == kRecoverByReboot) return "the driver says that the machine needs a reboot";
    const bool needs_reset = action == kRecoverByReset || action == kRecoverByDrainAndReset;
    return needs_reset ? "the driver says that it needs a reset" : "";
  }

  void stop_watching() {
    if (events_ != nullptr) nvml_.free_events(std::exchange(events_, nullptr));
  }

  const Library& nvml_;
  std::size_t memory_;
  bool integrated_;
  /// `card_` is the physical card and `device_` is the GPU being probed. They differ only for a MIG
  /// device.
  Device card_ = nullptr;
  Device device_ = nullptr;
  EventSet events_ = nullptr;
  bool card_is_faulty_ = false;
  std::string why_unseen_ = why_processes_are_unseen();
  protocol::XidSettings xids_;
  Strings other_xids_;
};

}  // namespace

XidAction action_for_xid(std::size_t xid, const protocol::XidSettings& settings) {
  const auto is_in = [&](const auto& list) { return std::ranges::find(list, xid) != list.end(); };
  if (is_in(settings.quarantining)) return XidAction::quarantine;
  if (is_in(settings.ignored) || is_in(kHarmlessXids)) return XidAction::ignore;
  return is_in(kXidsThatNeedRepair) ? XidAction::quarantine : XidAction::warn;
}

std::unique_ptr<Probe> open_nvidia_probe(const Gpu& gpu) {
  const auto& nvml = library();
  if (nvml.status != kSuccess) {
    throw Error(cat("the NVIDIA driver no longer answers (NVML error ", nvml.status,
                    "); heddle doctor tells more"));
  }
  return std::make_unique<NvidiaProbe>(nvml, gpu);
}

}  // namespace heddle::gpu
