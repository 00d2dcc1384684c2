// A libamdhip64.so.5 for machines without a GPU. It is compiled against AMD's own headers, so its
// symbols and their types are the real ones.
//
// Its cards are the render nodes from /dev/dri/renderD128 on that it can open, of which the first
// is at the PCI address 0000:01:00.0, the second at 0000:02:00.0, and so on. It cannot run a
// kernel's source, so a launch does what heddle's kernel is meant to, and the source is written to
// the file $HIP_STAND_IN_SOURCE for a real compiler to judge.

#include <hip/hip_runtime_api.h>
#include <hip/hiprtc.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <sstream>
#include <string>
#include <vector>

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)

namespace {

constexpr std::string_view kCode = "a code object";

/// The PCI buses of the visible cards.
std::vector<int> buses;

bool can_open(const std::string& device) {
  return std::fstream(device, std::ios::in | std::ios::out).is_open();
}

void filter_by(const char* variable) {
  if (variable == nullptr) return;
  std::vector<int> chosen;
  std::istringstream entries(variable);
  for (std::size_t index = 0; entries >> index && index < buses.size(); entries.ignore())
    chosen.push_back(buses[index]);
  buses = chosen;
}

}  // namespace

const char* hipGetErrorName(hipError_t code) {
  return code == hipErrorNoDevice ? "hipErrorNoDevice" : "hipErrorUnknown";
}

hipError_t hipInit(unsigned /*flags*/) {
  for (int card = 0; card < 8 && can_open("/dev/kfd"); ++card) {
    if (can_open("/dev/dri/renderD" + std::to_string(128 + card))) buses.push_back(card + 1);
  }
  filter_by(std::getenv("ROCR_VISIBLE_DEVICES"));
  const char* own = std::getenv("HIP_VISIBLE_DEVICES");
  filter_by(own != nullptr && *own != '\0' ? own : std::getenv("CUDA_VISIBLE_DEVICES"));
  return buses.empty() ? hipErrorNoDevice : hipSuccess;
}

hipError_t hipGetDeviceCount(int* count) {
  *count = static_cast<int>(buses.size());
  return hipSuccess;
}

hipError_t hipDeviceGetPCIBusId(char* address, int size, int device) {
  return std::snprintf(address, static_cast<std::size_t>(size), "0000:%02x:00.0",
                       buses.at(static_cast<std::size_t>(device))) < size
             ? hipSuccess
             : hipErrorInvalidValue;
}

hipError_t hipSetDevice(int device) {
  return device < std::ssize(buses) ? hipSuccess : hipErrorInvalidDevice;
}

hiprtcResult hiprtcCreateProgram(hiprtcProgram* program, const char* source, const char* /*name*/,
                                 int headers, const char** /*texts*/, const char** /*names*/) {
  if (const char* path = std::getenv("HIP_STAND_IN_SOURCE")) std::ofstream(path) << source;
  *program = reinterpret_cast<hiprtcProgram>(&buses);
  return headers == 0 ? HIPRTC_SUCCESS : HIPRTC_ERROR_INVALID_INPUT;
}

hiprtcResult hiprtcCompileProgram(hiprtcProgram program, int count, const char** /*options*/) {
  return program != nullptr && count == 0 ? HIPRTC_SUCCESS : HIPRTC_ERROR_INVALID_OPTION;
}

hiprtcResult hiprtcGetCodeSize(hiprtcProgram /*program*/, std::size_t* size) {
  *size = kCode.size();
  return HIPRTC_SUCCESS;
}

hiprtcResult hiprtcGetCode(hiprtcProgram /*program*/, char* code) {
  kCode.copy(code, kCode.size());
  return HIPRTC_SUCCESS;
}

hipError_t hipModuleLoadData(hipModule_t* module, const void* image) {
  *module = reinterpret_cast<hipModule_t>(&buses);
  return static_cast<const char*>(image) == kCode ? hipSuccess : hipErrorInvalidImage;
}

hipError_t hipModuleGetFunction(hipFunction_t* function, hipModule_t module, const char* /*name*/) {
  *function = reinterpret_cast<hipFunction_t>(module);
  return hipSuccess;
}

hipError_t hipMalloc(void** memory, std::size_t bytes) {
  *memory = std::calloc(bytes, 1);
  return hipSuccess;
}

hipError_t hipMemsetD32(hipDeviceptr_t memory, int value, std::size_t count) {
  if (value != 0) std::fill_n(static_cast<int*>(memory), count, value);
  return hipSuccess;
}

hipError_t hipMemcpyHtoD(hipDeviceptr_t to, void* from, std::size_t bytes) {
  std::memcpy(to, from, bytes);
  return hipSuccess;
}

hipError_t hipMemcpyDtoH(void* to, hipDeviceptr_t from, std::size_t bytes) {
  std::memcpy(to, from, bytes);
  return hipSuccess;
}

hipError_t hipModuleLaunchKernel(hipFunction_t function, unsigned blocks, unsigned blocks_y,
                                 unsigned blocks_z, unsigned threads, unsigned threads_y,
                                 unsigned threads_z, unsigned shared_bytes, hipStream_t stream,
                                 void** parameters, void** extra) {
  if (function == nullptr || blocks_y * blocks_z * threads_y * threads_z != 1 ||
      shared_bytes != 0 || stream != nullptr || extra != nullptr)
    return hipErrorInvalidValue;
  auto* values = *static_cast<unsigned**>(parameters[0]);
  for (unsigned index = 0; index < blocks * threads; ++index)
    values[index] = (values[index] * values[index]) + index;
  return hipSuccess;
}

hipError_t hipDeviceSynchronize() {
  return hipSuccess;
}

// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
