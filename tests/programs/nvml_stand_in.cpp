// A libnvidia-ml.so.1 for machines without a GPU. It is compiled against NVIDIA's own header, so
// its symbols and structs are the real ones. With OLD_DRIVER it has those of an older driver.
//
// It answers from the files in the folder $NVML_STAND_IN, read at every call, so that a test or a
// job's step can script faults. A missing file means "not supported".
//
//   init                the return code of nvmlInit
//   gpuN/, gpuN/migM/   a card, a MIG device
//     status            the return code of every call about it
//     uuid name capability minor pci memory used numa utilization milliwatts celsius reasons ecc
//     remap-failed recovery-action compute-mode instance compute-instance
//     compute graphics  "PID BYTES" on each line; a process that has ended is not listed, nor is
//                       one outside the caller's pid namespace, whose memory is part of `used`
//     events            "TYPE DATA INSTANCE" on each line

#define NVML_NO_UNVERSIONED_FUNC_DEFS
#include <nvml.h>

#include <algorithm>
#include <cstddef>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <map>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "gpu/devices/nvml.h"

namespace ours = heddle::gpu::nvml;

#define SAME_PLACE(Ours, member, Theirs, their_member)                      \
  static_assert(sizeof(Ours) == sizeof(Theirs) &&                           \
                offsetof(Ours, member) == offsetof(Theirs, their_member) && \
                sizeof(Ours::member) == sizeof(Theirs::their_member))
SAME_PLACE(ours::PciInfo, bus_id, nvmlPciInfo_t, busId);
SAME_PLACE(ours::Memory, used, nvmlMemory_t, used);
SAME_PLACE(ours::MemoryV2, total, nvmlMemory_v2_t, total);
SAME_PLACE(ours::MemoryV2, used, nvmlMemory_v2_t, used);
SAME_PLACE(ours::Utilization, gpu, nvmlUtilization_t, gpu);
SAME_PLACE(ours::Process, memory, nvmlProcessInfo_t, usedGpuMemory);
SAME_PLACE(ours::Temperature, celsius, nvmlTemperature_t, temperature);
SAME_PLACE(ours::Event, data, nvmlEventData_t, eventData);
SAME_PLACE(ours::Event, gpu_instance, nvmlEventData_t, gpuInstanceId);
SAME_PLACE(ours::FieldValue, id, nvmlFieldValue_t, fieldId);
SAME_PLACE(ours::FieldValue, status, nvmlFieldValue_t, nvmlReturn);
SAME_PLACE(ours::FieldValue, value, nvmlFieldValue_t, value);
static_assert(ours::kRecoveryActionField == NVML_FI_DEV_GET_GPU_RECOVERY_ACTION);
static_assert(ours::kRecoverByReset == NVML_GPU_RECOVERY_ACTION_GPU_RESET);
static_assert(ours::kRecoverByReboot == NVML_GPU_RECOVERY_ACTION_NODE_REBOOT);
static_assert(ours::kRecoverByDrainAndReset == NVML_GPU_RECOVERY_ACTION_DRAIN_AND_RESET);
static_assert(ours::MemoryV2().version == nvmlMemory_v2);
static_assert(ours::Temperature().version == nvmlTemperature_v1);
static_assert(ours::kXidEvent == nvmlEventTypeXidCriticalError);
static_assert(ours::kDoubleBitEccEvent == nvmlEventTypeDoubleBitEccError);
static_assert(sizeof(ours::Text) >= NVML_DEVICE_UUID_V2_BUFFER_SIZE);
static_assert(ours::kComputeShared == NVML_COMPUTEMODE_DEFAULT);
static_assert(ours::kComputeProhibited == NVML_COMPUTEMODE_PROHIBITED);
static_assert(ours::kNoPermission == NVML_ERROR_NO_PERMISSION);
static_assert(ours::kInsufficientSize == NVML_ERROR_INSUFFICIENT_SIZE);
static_assert(ours::kDriverNotLoaded == NVML_ERROR_DRIVER_NOT_LOADED);
static_assert(ours::kGpuIsLost == NVML_ERROR_GPU_IS_LOST);
static_assert(ours::kResetRequired == NVML_ERROR_RESET_REQUIRED);
static_assert(ours::kBlockedBySystem == NVML_ERROR_OPERATING_SYSTEM);
static_assert(ours::kVersionMismatch == NVML_ERROR_LIB_RM_VERSION_MISMATCH);

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)

struct nvmlDevice_st {
  std::string folder;
};

struct nvmlEventSet_st {
  nvmlDevice_t device = nullptr;
  unsigned long long types = 0;
  std::size_t seen = 0;
};

namespace {

constexpr unsigned long long kReserved = 480ULL << 20U;
constexpr unsigned long long kSupportedEvents = nvmlEventTypeXidCriticalError;

std::string root() {
  const char* folder = std::getenv("NVML_STAND_IN");
  return folder == nullptr ? "/nonexistent" : folder;
}

nvmlReturn_t code_in(const std::string& file) {
  int code = 0;
  std::ifstream(file) >> code;
  return static_cast<nvmlReturn_t>(code);
}

nvmlReturn_t status_of(nvmlDevice_t device) {
  return device == nullptr ? NVML_ERROR_INVALID_ARGUMENT : code_in(device->folder + "/status");
}

template <typename... Values>
nvmlReturn_t read(nvmlDevice_t device, const char* file, Values*... values) {
  if (const auto status = status_of(device); status != NVML_SUCCESS) return status;
  std::ifstream in(device->folder + '/' + file);
  return (in >> ... >> *values) ? NVML_SUCCESS : NVML_ERROR_NOT_SUPPORTED;
}

nvmlReturn_t copy(const std::string& text, char* into, unsigned size) {
  if (text.size() >= size) return NVML_ERROR_INSUFFICIENT_SIZE;
  into[text.copy(into, size)] = '\0';
  return NVML_SUCCESS;
}

nvmlReturn_t read_text(nvmlDevice_t device, const char* file, char* into, unsigned size) {
  if (const auto status = status_of(device); status != NVML_SUCCESS) return status;
  std::ifstream in(device->folder + '/' + file);
  std::string text;
  return std::getline(in, text) ? copy(text, into, size) : NVML_ERROR_NOT_SUPPORTED;
}

nvmlReturn_t find_device(const std::string& folder, nvmlDevice_t* device) {
  static std::mutex mutex;
  static std::map<std::string, nvmlDevice_st> devices;
  if (!std::filesystem::exists(folder)) return NVML_ERROR_NOT_FOUND;
  const std::scoped_lock lock(mutex);
  *device = &devices.try_emplace(folder, nvmlDevice_st{folder}).first->second;
  return status_of(*device);
}

std::vector<nvmlProcessInfo_t> processes(nvmlDevice_t device, const char* file) {
  std::vector<nvmlProcessInfo_t> found;
  std::ifstream in(device->folder + '/' + file);
  for (nvmlProcessInfo_t each{}; in >> each.pid >> each.usedGpuMemory;) {
    if (std::ifstream("/proc/" + std::to_string(each.pid) + "/cmdline").peek() > 0)
      found.push_back(each);
  }
  return found;
}

nvmlReturn_t list(nvmlDevice_t device, const char* file, unsigned* count, nvmlProcessInfo_t* into) {
  if (const auto status = status_of(device); status != NVML_SUCCESS) return status;
  const auto found = processes(device, file);
  const bool fits = found.size() <= *count;
  *count = static_cast<unsigned>(found.size());
  if (!fits) return NVML_ERROR_INSUFFICIENT_SIZE;
  std::ranges::copy(found, into);
  return NVML_SUCCESS;
}

nvmlReturn_t read_memory(nvmlDevice_t device, unsigned long long* total, unsigned long long* used) {
  const auto status = read(device, "memory", total);
  if (status != NVML_SUCCESS) return status;
  if (read(device, "used", used) != NVML_SUCCESS) *used = 0;
  for (const char* file : {"compute", "graphics"}) {
    for (const auto& process : processes(device, file)) *used += process.usedGpuMemory;
  }
  return NVML_SUCCESS;
}

std::vector<nvmlEventData_t> events(nvmlDevice_t device) {
  std::vector<nvmlEventData_t> found;
  std::ifstream in(device->folder + "/events");
  for (nvmlEventData_t each{device, 0, 0, 0, 0};
       in >> each.eventType >> each.eventData >> each.gpuInstanceId;)
    found.push_back(each);
  return found;
}

}  // namespace

nvmlReturn_t nvmlInit_v2() {
  return code_in(root() + "/init");
}

// PyTorch calls this one.
nvmlReturn_t nvmlInit() {
  return nvmlInit_v2();
}

nvmlReturn_t nvmlSystemGetDriverVersion(char* version, unsigned size) {
  return copy("580.65.06", version, size);
}

nvmlReturn_t nvmlSystemGetCudaDriverVersion_v2(int* version) {
  *version = 12080;
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetCount_v2(unsigned* count) {
  for (*count = 0; std::filesystem::exists(root() + "/gpu" + std::to_string(*count));) ++*count;
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetHandleByIndex_v2(unsigned index, nvmlDevice_t* device) {
  return find_device(root() + "/gpu" + std::to_string(index), device);
}

nvmlReturn_t nvmlDeviceGetUUID(nvmlDevice_t device, char* uuid, unsigned size) {
  return read_text(device, "uuid", uuid, size);
}

nvmlReturn_t nvmlDeviceGetName(nvmlDevice_t device, char* name, unsigned size) {
  return read_text(device, "name", name, size);
}

nvmlReturn_t nvmlDeviceGetMinorNumber(nvmlDevice_t device, unsigned* minor) {
  return read(device, "minor", minor);
}

nvmlReturn_t nvmlDeviceGetPciInfo_v3(nvmlDevice_t device, nvmlPciInfo_t* pci) {
  *pci = {};
  return read_text(device, "pci", pci->busId, sizeof pci->busId);
}

nvmlReturn_t nvmlDeviceGetCudaComputeCapability(nvmlDevice_t device, int* major, int* minor) {
  return read(device, "capability", major, minor);
}

nvmlReturn_t nvmlDeviceGetMemoryInfo(nvmlDevice_t device, nvmlMemory_t* memory) {
  const auto status = read_memory(device, &memory->total, &memory->used);
  memory->used += kReserved;
  memory->free = memory->total - memory->used;
  return status;
}

nvmlReturn_t nvmlDeviceGetUtilizationRates(nvmlDevice_t device, nvmlUtilization_t* rates) {
  rates->memory = 3;
  return read(device, "utilization", &rates->gpu);
}

nvmlReturn_t nvmlDeviceGetPowerUsage(nvmlDevice_t device, unsigned* milliwatts) {
  return read(device, "milliwatts", milliwatts);
}

nvmlReturn_t nvmlDeviceGetTotalEccErrors(nvmlDevice_t device, nvmlMemoryErrorType_t type,
                                         nvmlEccCounterType_t counter, unsigned long long* count) {
  const bool asked = type == NVML_MEMORY_ERROR_TYPE_UNCORRECTED && counter == NVML_VOLATILE_ECC;
  return read(device, asked ? "ecc" : "other-ecc", count);
}

nvmlReturn_t nvmlDeviceGetRemappedRows(nvmlDevice_t device, unsigned* corrected,
                                       unsigned* uncorrected, unsigned* pending, unsigned* failed) {
  *corrected = *uncorrected = *pending = 1;
  return read(device, "remap-failed", failed);
}

nvmlReturn_t nvmlDeviceGetComputeMode(nvmlDevice_t device, nvmlComputeMode_t* mode) {
  int number = 0;
  const auto status = read(device, "compute-mode", &number);
  *mode = static_cast<nvmlComputeMode_t>(number);
  return status;
}

// The call succeeds, and each field has a return code of its own.
nvmlReturn_t nvmlDeviceGetFieldValues(nvmlDevice_t device, int count, nvmlFieldValue_t* values) {
  for (auto& field : std::span(values, static_cast<std::size_t>(count))) {
    field.valueType = NVML_VALUE_TYPE_UNSIGNED_INT;
    field.value.ullVal = ~0ULL;
    field.nvmlReturn = field.fieldId == NVML_FI_DEV_GET_GPU_RECOVERY_ACTION
                           ? read(device, "recovery-action", &field.value.uiVal)
                           : NVML_ERROR_NOT_SUPPORTED;
  }
  return status_of(device);
}

nvmlReturn_t nvmlEventSetCreate(nvmlEventSet_t* set) {
  *set = new nvmlEventSet_st;
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlEventSetFree(nvmlEventSet_t set) {
  delete set;
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetSupportedEventTypes(nvmlDevice_t device, unsigned long long* types) {
  *types = kSupportedEvents;
  return status_of(device);
}

nvmlReturn_t nvmlDeviceRegisterEvents(nvmlDevice_t device, unsigned long long types,
                                      nvmlEventSet_t set) {
  if ((types & ~kSupportedEvents) != 0) return NVML_ERROR_NOT_SUPPORTED;
  *set = {device, types, events(device).size()};
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlEventSetWait_v2(nvmlEventSet_t set, nvmlEventData_t* event, unsigned /*timeout*/) {
  for (const auto all = events(set->device); set->seen < all.size();) {
    *event = all[set->seen++];
    if ((event->eventType & set->types) != 0) return NVML_SUCCESS;
  }
  return NVML_ERROR_TIMEOUT;
}

#ifdef OLD_DRIVER

nvmlReturn_t nvmlDeviceGetComputeRunningProcesses_v2(nvmlDevice_t device, unsigned* count,
                                                     nvmlProcessInfo_v2_t* into) {
  return list(device, "compute", count, into);
}

nvmlReturn_t nvmlDeviceGetTemperature(nvmlDevice_t device, nvmlTemperatureSensors_t sensor,
                                      unsigned* celsius) {
  return sensor == NVML_TEMPERATURE_GPU ? read(device, "celsius", celsius)
                                        : NVML_ERROR_INVALID_ARGUMENT;
}

nvmlReturn_t nvmlDeviceGetCurrentClocksThrottleReasons(nvmlDevice_t device,
                                                       unsigned long long* reasons) {
  return read(device, "reasons", reasons);
}

#else

nvmlReturn_t nvmlDeviceGetMemoryInfo_v2(nvmlDevice_t device, nvmlMemory_v2_t* memory) {
  if (memory->version != nvmlMemory_v2) return NVML_ERROR_ARGUMENT_VERSION_MISMATCH;
  const auto status = read_memory(device, &memory->total, &memory->used);
  memory->reserved = kReserved;
  memory->free = memory->total - memory->used - kReserved;
  return status;
}

nvmlReturn_t nvmlDeviceGetComputeRunningProcesses_v3(nvmlDevice_t device, unsigned* count,
                                                     nvmlProcessInfo_t* into) {
  return list(device, "compute", count, into);
}

nvmlReturn_t nvmlDeviceGetGraphicsRunningProcesses_v3(nvmlDevice_t device, unsigned* count,
                                                      nvmlProcessInfo_t* into) {
  return list(device, "graphics", count, into);
}

nvmlReturn_t nvmlDeviceGetMPSComputeRunningProcesses_v3(nvmlDevice_t device, unsigned* count,
                                                        nvmlProcessInfo_t* into) {
  return list(device, "mps", count, into);
}

nvmlReturn_t nvmlDeviceGetTemperatureV(nvmlDevice_t device, nvmlTemperature_t* reading) {
  if (reading->version != nvmlTemperature_v1) return NVML_ERROR_ARGUMENT_VERSION_MISMATCH;
  return read(device, "celsius", &reading->temperature);
}

nvmlReturn_t nvmlDeviceGetCurrentClocksEventReasons(nvmlDevice_t device,
                                                    unsigned long long* reasons) {
  return read(device, "reasons", reasons);
}

nvmlReturn_t nvmlDeviceGetNumaNodeId(nvmlDevice_t device, unsigned* node) {
  return read(device, "numa", node);
}

nvmlReturn_t nvmlDeviceGetMigMode(nvmlDevice_t device, unsigned* current, unsigned* pending) {
  return read(device, "mig", current, pending);
}

nvmlReturn_t nvmlDeviceGetMaxMigDeviceCount(nvmlDevice_t device, unsigned* count) {
  *count = 7;
  return status_of(device);
}

nvmlReturn_t nvmlDeviceGetMigDeviceHandleByIndex(nvmlDevice_t device, unsigned index,
                                                 nvmlDevice_t* part) {
  return find_device(device->folder + "/mig" + std::to_string(index), part);
}

nvmlReturn_t nvmlDeviceGetGpuInstanceId(nvmlDevice_t device, unsigned* id) {
  return read(device, "instance", id);
}

nvmlReturn_t nvmlDeviceGetComputeInstanceId(nvmlDevice_t device, unsigned* id) {
  return read(device, "compute-instance", id);
}

#endif

// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
