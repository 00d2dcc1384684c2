// A libcuda.so.1 for machines without a GPU. It is compiled against NVIDIA's own header, so its
// symbols and their types are the real ones, and it interprets the PTX that it is given.
//
// Its cards are those of the stand-in for NVML, in the folder $NVML_STAND_IN. Like the driver, it
// passes over a card whose device file it cannot open, and numbers the others from 0.
//
//   cuda-fault   "FUNCTION CODE": that function fails; "FUNCTION crash": it aborts;
//                "answer wrong", "memory leaks" or "variables ignored"
//   cuda-module  is written, with the PTX that was loaded

#include <cuda.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <iterator>
#include <map>
#include <sstream>
#include <string>
#include <vector>

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name,
// performance-no-int-to-ptr)

struct CUfunc_st {
  /// Each has its operation first, and then its operands.
  std::vector<std::vector<std::string>> instructions;
};

namespace {

/// The folders of the visible cards.
std::vector<std::string> cards;
std::string current_card;
CUfunc_st kernel;

std::string in_root(const std::string& name) {
  const char* folder = std::getenv("NVML_STAND_IN");
  return (folder == nullptr ? "/nonexistent" : folder) + ('/' + name);
}

std::string first_line_of(const std::string& path) {
  std::string line;
  std::ifstream file(path);
  std::getline(file, line);
  return line;
}

bool has_fault(const std::string& fault) {
  return first_line_of(in_root("cuda-fault")) == fault;
}

CUresult scripted(const std::string& function) {
  const auto fault = first_line_of(in_root("cuda-fault"));
  if (!fault.starts_with(function + ' ')) return CUDA_SUCCESS;
  if (fault.ends_with("crash")) std::abort();
  return static_cast<CUresult>(std::stoi(fault.substr(function.size())));
}

bool can_open(const std::string& device) {
  return std::fstream(device, std::ios::in | std::ios::out).is_open();
}

/// The first entry that names no card ends the list.
std::vector<std::string> chosen_by(const std::string& variable) {
  std::vector<std::string> chosen;
  std::istringstream entries(variable);
  for (std::string entry; std::getline(entries, entry, ',');) {
    const auto card = std::ranges::find_if(cards, [&](const auto& each) {
      return entry == std::to_string(&each - cards.data()) ||
             (entry.starts_with("GPU-") && first_line_of(each + "/uuid").starts_with(entry));
    });
    if (card == cards.end()) break;
    chosen.push_back(*card);
  }
  return chosen;
}

/// False for an instruction that it does not know.
bool run_thread(std::map<std::string, std::uint64_t>& registers) {
  for (const auto& words : kernel.instructions) {
    const auto& operation = words[0];
    const auto operand = [&](std::size_t at) {
      return std::isdigit(words.at(at)[0]) != 0 ? std::stoull(words[at]) : registers.at(words[at]);
    };
    if (operation == "ret") break;
    if (operation == "st.global.u32") {
      *reinterpret_cast<std::uint32_t*>(operand(1)) = static_cast<std::uint32_t>(operand(2));
    } else if (operation == "ld.global.u32") {
      registers[words[1]] = *reinterpret_cast<std::uint32_t*>(operand(2));
    } else if (operation == "mov.u32" || operation == "ld.param.u64" ||
               operation == "cvta.to.global.u64") {
      registers[words[1]] = operand(2);
    } else if (operation == "mad.lo.u32") {
      registers[words[1]] = static_cast<std::uint32_t>((operand(2) * operand(3)) + operand(4));
    } else if (operation == "mul.wide.u32") {
      registers[words[1]] = operand(2) * operand(3);
    } else if (operation == "add.u64") {
      registers[words[1]] = operand(2) + operand(3);
    } else {
      return false;
    }
  }
  return true;
}

}  // namespace

CUresult cuGetErrorName(CUresult code, const char** name) {
  static const std::map<CUresult, const char*> names = {
      {CUDA_ERROR_OUT_OF_MEMORY, "CUDA_ERROR_OUT_OF_MEMORY"},
      {CUDA_ERROR_NO_DEVICE, "CUDA_ERROR_NO_DEVICE"},
      {CUDA_ERROR_UNKNOWN, "CUDA_ERROR_UNKNOWN"}};
  *name = names.contains(code) ? names.at(code) : nullptr;
  return *name == nullptr ? CUDA_ERROR_INVALID_VALUE : CUDA_SUCCESS;
}

CUresult cuInit(unsigned flags) {
  if (flags != 0) return CUDA_ERROR_INVALID_VALUE;
  if (!can_open("/dev/nvidiactl")) return CUDA_ERROR_NO_DEVICE;
  if (!can_open("/dev/nvidia-uvm")) return CUDA_ERROR_UNKNOWN;
  cards.clear();
  for (int index = 0;; ++index) {
    const auto card = in_root("gpu" + std::to_string(index));
    if (::access(card.c_str(), F_OK) != 0) break;
    if (can_open("/dev/nvidia" + first_line_of(card + "/minor"))) cards.push_back(card);
  }
  const char* variable = std::getenv("CUDA_VISIBLE_DEVICES");
  if (variable != nullptr && !has_fault("variables ignored")) cards = chosen_by(variable);
  return cards.empty() ? CUDA_ERROR_NO_DEVICE : scripted(__func__);
}

CUresult cuDeviceGetCount(int* count) {
  *count = static_cast<int>(cards.size());
  return CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice* device, int ordinal) {
  *device = ordinal;
  return ordinal < std::ssize(cards) ? CUDA_SUCCESS : CUDA_ERROR_INVALID_DEVICE;
}

CUresult cuDeviceGetUuid_v2(CUuuid* uuid, CUdevice device) {
  auto digits = first_line_of(cards.at(static_cast<std::size_t>(device)) + "/uuid").substr(4);
  std::erase(digits, '-');
  for (std::size_t at = 0; at < sizeof uuid->bytes; ++at)
    uuid->bytes[at] = static_cast<char>(std::stoi(digits.substr(2 * at, 2), nullptr, 16));
  return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) {
  *context = reinterpret_cast<CUcontext>(&cards.at(static_cast<std::size_t>(device)));
  return scripted(__func__);
}

CUresult cuCtxSetCurrent(CUcontext context) {
  current_card = *reinterpret_cast<std::string*>(context);
  return CUDA_SUCCESS;
}

CUresult cuModuleLoadData(CUmodule* module, const void* image) {
  if (current_card.empty()) return CUDA_ERROR_INVALID_CONTEXT;
  std::string text = static_cast<const char*>(image);
  std::ofstream(in_root("cuda-module")) << text;
  std::ranges::replace_if(text, [](char c) { return c == ',' || c == '[' || c == ']'; }, ' ');
  std::istringstream body(text.substr(text.find('{') + 1));
  for (std::string statement; std::getline(body, statement, ';');) {
    std::istringstream stream(statement);
    const std::vector<std::string> words(std::istream_iterator<std::string>(stream), {});
    if (words[0] != ".reg") kernel.instructions.push_back(words);
  }
  *module = reinterpret_cast<CUmodule>(&kernel);
  return scripted(__func__);
}

CUresult cuModuleGetFunction(CUfunction* function, CUmodule module, const char* /*name*/) {
  *function = reinterpret_cast<CUfunction>(module);
  return CUDA_SUCCESS;
}

CUresult cuMemAlloc_v2(CUdeviceptr* memory, std::size_t bytes) {
  if (const auto result = scripted(__func__); result != CUDA_SUCCESS) return result;
  *memory = reinterpret_cast<CUdeviceptr>(std::calloc(bytes, 1));
  std::ofstream(current_card + "/compute") << ::getpid() << ' ' << bytes << '\n';
  if (has_fault("memory leaks")) std::ofstream(current_card + "/used") << bytes << '\n';
  return CUDA_SUCCESS;
}

CUresult cuMemsetD32_v2(CUdeviceptr memory, unsigned value, std::size_t count) {
  // Fresh memory holds zeros, and stays unmapped if it is left alone.
  if (value != 0) std::fill_n(reinterpret_cast<unsigned*>(memory), count, value);
  return CUDA_SUCCESS;
}

CUresult cuMemcpyHtoD_v2(CUdeviceptr to, const void* from, std::size_t bytes) {
  std::memcpy(reinterpret_cast<void*>(to), from, bytes);
  return CUDA_SUCCESS;
}

CUresult cuMemcpyDtoH_v2(void* to, CUdeviceptr from, std::size_t bytes) {
  std::memcpy(to, reinterpret_cast<void*>(from), bytes);
  if (has_fault("answer wrong")) *static_cast<unsigned char*>(to) ^= 1U;
  return CUDA_SUCCESS;
}

// A launch that is only there to keep the GPU busy would take minutes to interpret.
CUresult cuLaunchKernel(CUfunction function, unsigned blocks, unsigned blocks_y, unsigned blocks_z,
                        unsigned threads, unsigned threads_y, unsigned threads_z,
                        unsigned shared_bytes, CUstream stream, void** parameters, void** extra) {
  constexpr unsigned kMostBlocks = 64;
  if (function != &kernel || blocks_y * blocks_z * threads_y * threads_z != 1 ||
      shared_bytes != 0 || stream != nullptr || extra != nullptr || threads > 1024)
    return CUDA_ERROR_INVALID_VALUE;
  if (blocks > kMostBlocks) return ::usleep(200) == 0 ? CUDA_SUCCESS : CUDA_ERROR_UNKNOWN;
  std::map<std::string, std::uint64_t> registers = {
      {"values", *static_cast<CUdeviceptr*>(parameters[0])}, {"%ntid.x", threads}};
  for (unsigned index = 0; index < blocks * threads; ++index) {
    registers["%ctaid.x"] = index / threads;
    registers["%tid.x"] = index % threads;
    if (!run_thread(registers)) return CUDA_ERROR_INVALID_PTX;
  }
  return scripted(__func__);
}

CUresult cuCtxSynchronize() {
  return scripted(__func__);
}

// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name,
// performance-no-int-to-ptr)
