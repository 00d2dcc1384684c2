// HIP's calls. The tests' stand-in is compiled against AMD's headers.

#include <array>

#include "cli/gpu_test/driver.h"
#include "cli/gpu_test/library.h"
#include "support/os/environment.h"

namespace heddle::gpu_test {
namespace {

/// AMD has no code that runs on every GPU, so HIP's run-time compiler builds this for the device.
constexpr const char* kHipSource = R"(
extern "C" __global__ void square(unsigned* values) {
  unsigned index = blockIdx.x * blockDim.x + threadIdx.x;
  values[index] = values[index] * values[index] + index;
}
)";

/// Returns the names of one of ROCm's libraries in each of `folders`, the newest version first.
Strings rocm_names(std::string_view library, const Strings& folders) {
  Strings names;
  for (const auto& folder : folders) {
    for (const char* version : {"", ".7", ".6", ".5"})
      names.push_back(cat(folder, folder.empty() ? "" : "/", library, ".so", version));
  }
  return names;
}

Strings hip_names() {
  Strings folders = {"", "/opt/rocm/lib"};
  if (const auto root = get_variable("ROCM_PATH"); !root.empty())
    folders.insert(folders.begin() + 1, root + "/lib");
  return rocm_names("libamdhip64", folders);
}

class HipDriver : public Driver {
 public:
  HipDriver() {
    hip_.name_of_error = hip_.find<const char*(int)>("hipGetErrorName");
    hip_.call("hipInit", 0U);
  }

  Strings devices() override {
    int count = 0;
    hip_.call("hipGetDeviceCount", &count);
    Strings addresses;
    for (int device = 0; device < count; ++device) {
      std::array<char, 32> address{};
      hip_.call("hipDeviceGetPCIBusId", address.data(), int{address.size() - 1}, device);
      addresses.emplace_back(address.data());
    }
    return addresses;
  }

  void open(int device, std::size_t bytes) override {
    hip_.call("hipSetDevice", device);
    code_ = compile_for_current_device();
    void* module = nullptr;
    hip_.call("hipModuleLoadData", &module, code_.data());
    hip_.call("hipModuleGetFunction", &kernel_, module, "square");
    hip_.call("hipMalloc", &memory_, bytes);
    hip_.call("hipMemsetD32", memory_, 0, bytes / sizeof(std::uint32_t));
  }

  void compute(std::span<std::uint32_t> values, int rounds) override {
    std::array<void*, 1> parameters = {static_cast<void*>(&memory_)};
    hip_.call("hipMemcpyHtoD", memory_, values.data(), values.size_bytes());
    for (int round = 0; round < rounds; ++round) {
      hip_.call("hipModuleLaunchKernel", kernel_, static_cast<unsigned>(values.size() / kBlockSize),
                1U, 1U, kBlockSize, 1U, 1U, 0U, nullptr, parameters.data(), nullptr);
    }
    hip_.call("hipDeviceSynchronize");
    hip_.call("hipMemcpyDtoH", values.data(), memory_, values.size_bytes());
  }

 private:
  /// Until ROCm 7, HIP's own library has the compiler's functions too.
  [[nodiscard]] std::string compile_for_current_device() const {
    auto compiler = hip_.find<void>("hiprtcCreateProgram") != nullptr
                        ? hip_
                        : Library(rocm_names("libhiprtc", {hip_.folder_of("hipInit"), ""}));
    compiler.name_of_error = compiler.find<const char*(int)>("hiprtcGetErrorString");
    void* program = nullptr;
    compiler.call("hiprtcCreateProgram", &program, kHipSource, "square.hip", 0, nullptr, nullptr);
    compiler.call("hiprtcCompileProgram", program, 0, nullptr);
    std::size_t size = 0;
    compiler.call("hiprtcGetCodeSize", program, &size);
    std::string code(size, '\0');
    compiler.call("hiprtcGetCode", program, code.data());
    return code;
  }

  Library hip_{hip_names()};
  /// HIP reads this for as long as the module is loaded.
  std::string code_;
  void* kernel_ = nullptr;
  void* memory_ = nullptr;
};

}  // namespace

std::unique_ptr<Driver> load_hip() {
  return std::make_unique<HipDriver>();
}

}  // namespace heddle::gpu_test
