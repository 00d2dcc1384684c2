#pragma once

#include <array>
#include <cstdint>
#include <string>

// NVML, NVIDIA's management library, which is loaded at run time. The declarations here follow its
// ABI. The tests' stand-in library checks them against NVIDIA's own header.
namespace heddle::gpu::nvml {

using Status = int;
constexpr Status kSuccess = 0;
constexpr Status kNoPermission = 4;
constexpr Status kNotFound = 6;
constexpr Status kInsufficientSize = 7;
constexpr Status kDriverNotLoaded = 9;
constexpr Status kLibraryNotFound = 12;
constexpr Status kFunctionNotFound = 13;
constexpr Status kGpuIsLost = 15;
constexpr Status kResetRequired = 16;
constexpr Status kBlockedBySystem = 17;
constexpr Status kVersionMismatch = 18;

using Device = struct OpaqueDevice*;
using EventSet = struct OpaqueEventSet*;
/// A buffer that is large enough for any name, UUID or version.
using Text = std::array<char, 96>;

struct PciInfo {
  std::array<char, 16> legacy_bus_id;
  unsigned domain, bus, device, device_id, subsystem_id;
  std::array<char, 32> bus_id;
};

struct Memory {
  std::uint64_t total, free, used;
};

/// Unlike `Memory`, this version does not count the driver's reserved memory as used.
struct MemoryV2 {
  unsigned version = 0x02000028;
  std::uint64_t total = 0, reserved = 0, free = 0, used = 0;
};

struct Utilization {
  unsigned gpu, memory;
};

struct Process {
  unsigned pid;
  /// The GPU memory that the process uses, in bytes; all bits are set if that is unknown.
  std::uint64_t memory;
  unsigned gpu_instance, compute_instance;
};

struct Temperature {
  unsigned version = 0x0100000c;
  int sensor = 0;
  int celsius = 0;
};

struct Event {
  Device device;
  std::uint64_t type, data;
  /// All bits of both ids are set unless the event concerns one MIG instance.
  unsigned gpu_instance, compute_instance;
};
constexpr std::uint64_t kDoubleBitEccEvent = 0x2;
constexpr std::uint64_t kXidEvent = 0x8;

struct FieldValue {
  unsigned id = 0, scope = 0;
  std::int64_t timestamp = 0, latency = 0;
  int type = 0;
  Status status = kNotFound;
  /// A union in NVML's header. Its narrower members occupy the low bytes.
  std::uint64_t value = 0;
};
constexpr unsigned kRecoveryActionField = 230;
constexpr unsigned kRecoverByReset = 1;
constexpr unsigned kRecoverByReboot = 2;
constexpr unsigned kRecoverByDrainAndReset = 4;

constexpr int kComputeShared = 0;
constexpr int kComputeProhibited = 2;

/// Returns the address of `name`, or else of `older_name`, or null if the library has neither.
[[nodiscard]] void* find_symbol(void* library, const char* name, const char* older_name);

/// An NVML function. If an old driver lacks the function, calling it returns `kFunctionNotFound`.
template <typename... Parameters>
class Function {
 public:
  Function(void* library, const char* name, const char* older_name = nullptr)
      : address_(
            reinterpret_cast<Status (*)(Parameters...)>(find_symbol(library, name, older_name))) {}

  Status operator()(Parameters... arguments) const {
    return address_ == nullptr ? kFunctionNotFound : address_(arguments...);
  }

 private:
  Status (*address_)(Parameters...);
};

/// The loaded library and its functions. The names include their version suffixes. NVIDIA's header
/// adds those with macros, which `dlsym` never sees, and a name without a suffix gives the oldest
/// ABI.
struct Library {
  void* handle;
  /// The loader's error message, if `handle` is null.
  std::string load_error;
  /// The result of `nvmlInit_v2`.
  Status status = kLibraryNotFound;

  using Processes = Function<Device, unsigned*, Process*>;
  Function<> init{handle, "nvmlInit_v2"};
  Function<char*, unsigned> driver_version{handle, "nvmlSystemGetDriverVersion"};
  Function<int*> cuda_version{handle, "nvmlSystemGetCudaDriverVersion_v2"};
  Function<unsigned*> count{handle, "nvmlDeviceGetCount_v2"};
  Function<unsigned, Device*> device_at{handle, "nvmlDeviceGetHandleByIndex_v2"};
  Function<Device, char*, unsigned> uuid{handle, "nvmlDeviceGetUUID"};
  Function<Device, char*, unsigned> name{handle, "nvmlDeviceGetName"};
  Function<Device, unsigned*> minor_number{handle, "nvmlDeviceGetMinorNumber"};
  Function<Device, PciInfo*> pci{handle, "nvmlDeviceGetPciInfo_v3"};
  Function<Device, int*, int*> capability{handle, "nvmlDeviceGetCudaComputeCapability"};
  Function<Device, Memory*> memory{handle, "nvmlDeviceGetMemoryInfo"};
  Function<Device, MemoryV2*> memory_v2{handle, "nvmlDeviceGetMemoryInfo_v2"};
  Function<Device, unsigned*> numa_node{handle, "nvmlDeviceGetNumaNodeId"};
  Function<Device, Utilization*> utilization{handle, "nvmlDeviceGetUtilizationRates"};
  Processes compute_processes{handle, "nvmlDeviceGetComputeRunningProcesses_v3",
                              "nvmlDeviceGetComputeRunningProcesses_v2"};
  Processes graphics_processes{handle, "nvmlDeviceGetGraphicsRunningProcesses_v3",
                               "nvmlDeviceGetGraphicsRunningProcesses_v2"};
  Processes mps_processes{handle, "nvmlDeviceGetMPSComputeRunningProcesses_v3",
                          "nvmlDeviceGetMPSComputeRunningProcesses_v2"};
  Function<Device, unsigned*> milliwatts{handle, "nvmlDeviceGetPowerUsage"};
  Function<Device, int, unsigned*> temperature{handle, "nvmlDeviceGetTemperature"};
  Function<Device, Temperature*> temperature_v{handle, "nvmlDeviceGetTemperatureV"};
  Function<Device, std::uint64_t*> clock_reasons{handle, "nvmlDeviceGetCurrentClocksEventReasons",
                                                 "nvmlDeviceGetCurrentClocksThrottleReasons"};
  Function<Device, int, int, std::uint64_t*> ecc_errors{handle, "nvmlDeviceGetTotalEccErrors"};
  Function<Device, unsigned*, unsigned*, unsigned*, unsigned*> remapped_rows{
      handle, "nvmlDeviceGetRemappedRows"};
  Function<EventSet*> create_events{handle, "nvmlEventSetCreate"};
  Function<Device, std::uint64_t*> supported_events{handle, "nvmlDeviceGetSupportedEventTypes"};
  Function<Device, std::uint64_t, EventSet> register_events{handle, "nvmlDeviceRegisterEvents"};
  Function<EventSet, Event*, unsigned> wait_for_event{handle, "nvmlEventSetWait_v2"};
  Function<EventSet> free_events{handle, "nvmlEventSetFree"};
  Function<Device, unsigned*, unsigned*> mig_mode{handle, "nvmlDeviceGetMigMode"};
  Function<Device, unsigned*> mig_slots{handle, "nvmlDeviceGetMaxMigDeviceCount"};
  Function<Device, unsigned, Device*> mig_device_at{handle, "nvmlDeviceGetMigDeviceHandleByIndex"};
  Function<Device, unsigned*> gpu_instance{handle, "nvmlDeviceGetGpuInstanceId"};
  Function<Device, unsigned*> compute_instance{handle, "nvmlDeviceGetComputeInstanceId"};
  Function<Device, int*> compute_mode{handle, "nvmlDeviceGetComputeMode"};
  Function<Device, int, FieldValue*> field_values{handle, "nvmlDeviceGetFieldValues"};
};

/// Loads `libnvidia-ml.so.1`, or `$HEDDLE_NVML_LIBRARY`, on the first call, and keeps it loaded.
[[nodiscard]] const Library& library();

/// Returns the text that `get` reports for `device`, or an empty string if the call fails.
[[nodiscard]] std::string text_of(const Function<Device, char*, unsigned>& get, Device device);

}  // namespace heddle::gpu::nvml
