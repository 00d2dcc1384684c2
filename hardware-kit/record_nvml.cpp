// Usage: record-nvml FOLDER
// Asks NVML all that heddle does. It prints each answer with its return code, and writes those that
// succeed into FOLDER, as the files from which the tests' stand-in for NVML answers.

#include <array>
#include <iostream>

#include "gpu/devices/nvml.h"
#include "support/os/files.h"

namespace {

using namespace heddle;
using namespace heddle::gpu::nvml;

class Recorder {
 public:
  Recorder(Device device, std::string folder) : device_(device), folder_(std::move(folder)) {
    make_directories(folder_);
  }

  void record_all() const {
    text("uuid", nvml_.uuid);
    text("name", nvml_.name);
    number("minor", nvml_.minor_number);
    number("numa", nvml_.numa_node);
    number("milliwatts", nvml_.milliwatts);
    number("reasons", nvml_.clock_reasons);
    number("supported-events", nvml_.supported_events);
    number("instance", nvml_.gpu_instance);
    number("compute-instance", nvml_.compute_instance);
    number("compute-mode", nvml_.compute_mode);
    pair("capability", nvml_.capability);
    pair("mig", nvml_.mig_mode);
    processes("compute", nvml_.compute_processes);
    processes("graphics", nvml_.graphics_processes);
    processes("mps", nvml_.mps_processes);
    record_structs();
    record_health();
    unsigned slots = 0;
    nvml_.mig_slots(device_, &slots);
    for (unsigned slot = 0; slot < slots; ++slot) {
      if (Device part = nullptr; nvml_.mig_device_at(device_, slot, &part) == kSuccess)
        Recorder(part, cat(folder_, "/mig", slot)).record_all();
    }
  }

 private:
  void note(const char* file, Status status, const std::string& answer) const {
    std::cout << file_name(folder_) << ' ' << file << ": code " << status << ", " << answer << '\n';
    if (status == kSuccess) write_file(cat(folder_, '/', file), answer + '\n');
  }

  void text(const char* file, const Function<Device, char*, unsigned>& get) const {
    Text answer{};
    const auto status = get(device_, answer.data(), answer.size() - 1);
    note(file, status, answer.data());
  }

  template <typename Number>
  void number(const char* file, const Function<Device, Number*>& get) const {
    Number answer = 0;
    const auto status = get(device_, &answer);
    note(file, status, cat(answer));
  }

  template <typename Number>
  void pair(const char* file, const Function<Device, Number*, Number*>& get) const {
    Number first = 0;
    Number second = 0;
    const auto status = get(device_, &first, &second);
    note(file, status, cat(first, ' ', second));
  }

  void processes(const char* file, const Library::Processes& get) const {
    std::array<Process, 256> all{};
    unsigned count = all.size();
    const auto status = get(device_, &count, all.data());
    Strings lines;
    for (unsigned at = 0; status == kSuccess && at < count; ++at)
      lines.push_back(cat(all.at(at).pid, ' ', all.at(at).memory));
    note(file, status, join(lines, "\n"));
  }

  void record_structs() const {
    PciInfo pci{};
    auto status = nvml_.pci(device_, &pci);
    note("pci", status, pci.bus_id.data());
    Memory old_memory{};
    status = nvml_.memory(device_, &old_memory);
    note("memory", status, cat(old_memory.total));
    note("used-with-reserved", status, cat(old_memory.used));
    MemoryV2 memory;
    status = nvml_.memory_v2(device_, &memory);
    note("used", status, cat(memory.used));
    Utilization utilization{};
    status = nvml_.utilization(device_, &utilization);
    note("utilization", status, cat(utilization.gpu));
    Temperature temperature;
    status = nvml_.temperature_v(device_, &temperature);
    note("celsius", status, cat(temperature.celsius));
  }

  void record_health() const {
    constexpr int kUncorrected = 1;
    constexpr int kSinceTheDriverLoaded = 0;
    std::uint64_t errors = 0;
    auto status = nvml_.ecc_errors(device_, kUncorrected, kSinceTheDriverLoaded, &errors);
    note("ecc", status, cat(errors));
    unsigned ignored = 0;
    unsigned failed = 0;
    status = nvml_.remapped_rows(device_, &ignored, &ignored, &ignored, &failed);
    note("remap-failed", status, cat(failed));
    FieldValue action{.id = kRecoveryActionField};
    status = nvml_.field_values(device_, 1, &action);
    note("recovery-action", status == kSuccess ? action.status : status, cat(action.value));
  }

  const Library& nvml_ = library();
  Device device_;
  std::string folder_;
};

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 2) {
    std::cerr << "Usage: record-nvml FOLDER\n";
    return 2;
  }
  const auto& nvml = library();
  std::cout << "init: code " << nvml.status << ' ' << nvml.load_error << '\n';
  unsigned count = 0;
  if (nvml.status != kSuccess || nvml.count(&count) != kSuccess) return 1;
  for (unsigned index = 0; index < count; ++index) {
    Device device = nullptr;
    const auto status = nvml.device_at(index, &device);
    std::cout << "gpu" << index << " handle: code " << status << '\n';
    if (status == kSuccess) Recorder(device, cat(argv[1], "/gpu", index)).record_all();
  }
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
