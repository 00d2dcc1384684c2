// The CUDA driver's calls. The tests' stand-in is compiled against NVIDIA's cuda.h.

#include <array>

#include "cli/gpu_test/driver.h"
#include "cli/gpu_test/library.h"
#include "support/base/digest.h"

namespace heddle::gpu_test {
namespace {

/// The driver compiles PTX for whichever GPU it has. This version and target go back to CUDA 9.
constexpr const char* kPtx = R"(.version 6.0
.target sm_50
.address_size 64
.visible .entry square(.param .u64 values) {
  .reg .u32 %block, %width, %thread, %index, %value;
  .reg .u64 %start, %offset, %address;
  mov.u32 %block, %ctaid.x;
  mov.u32 %width, %ntid.x;
  mov.u32 %thread, %tid.x;
  mad.lo.u32 %index, %block, %width, %thread;
  ld.param.u64 %start, [values];
  cvta.to.global.u64 %start, %start;
  mul.wide.u32 %offset, %index, 4;
  add.u64 %address, %start, %offset;
  ld.global.u32 %value, [%address];
  mad.lo.u32 %value, %value, %value, %index;
  st.global.u32 [%address], %value;
  ret;
}
)";

class CudaDriver : public Driver {
 public:
  CudaDriver() {
    cuda_.name_of_error = [get = cuda_.find<int(int, const char**)>("cuGetErrorName")](int code) {
      const char* name = nullptr;
      if (get != nullptr) get(code, &name);
      return name;
    };
    cuda_.call("cuInit", 0U);
  }

  Strings devices() override {
    // Only the newer function tells a MIG device from its card.
    const char* get_uuid = cuda_.find<void>("cuDeviceGetUuid_v2") == nullptr ? "cuDeviceGetUuid"
                                                                             : "cuDeviceGetUuid_v2";
    int count = 0;
    cuda_.call("cuDeviceGetCount", &count);
    Strings uuids;
    for (int device = 0; device < count; ++device) {
      std::array<char, 16> bytes{};
      cuda_.call(get_uuid, bytes.data(), handle_of(device));
      auto& uuid = uuids.emplace_back(to_hex({bytes.data(), bytes.size()}));
      for (const std::size_t at : {20U, 16U, 12U, 8U}) uuid.insert(at, "-");
    }
    return uuids;
  }

  void open(int device, std::size_t bytes) override {
    void* context = nullptr;
    cuda_.call("cuDevicePrimaryCtxRetain", &context, handle_of(device));
    cuda_.call("cuCtxSetCurrent", context);
    void* module = nullptr;
    cuda_.call("cuModuleLoadData", &module, kPtx);
    cuda_.call("cuModuleGetFunction", &kernel_, module, "square");
    cuda_.call("cuMemAlloc_v2", &memory_, bytes);
    cuda_.call("cuMemsetD32_v2", memory_, 0U, bytes / sizeof(std::uint32_t));
  }

  void compute(std::span<std::uint32_t> values, int rounds) override {
    std::array<void*, 1> parameters = {&memory_};
    cuda_.call("cuMemcpyHtoD_v2", memory_, values.data(), values.size_bytes());
    for (int round = 0; round < rounds; ++round) {
      cuda_.call("cuLaunchKernel", kernel_, static_cast<unsigned>(values.size() / kBlockSize), 1U,
                 1U, kBlockSize, 1U, 1U, 0U, nullptr, parameters.data(), nullptr);
    }
    cuda_.call("cuCtxSynchronize");
    cuda_.call("cuMemcpyDtoH_v2", values.data(), memory_, values.size_bytes());
  }

 private:
  [[nodiscard]] int handle_of(int device) const {
    int handle = 0;
    cuda_.call("cuDeviceGet", &handle, device);
    return handle;
  }

  Library cuda_{{"libcuda.so.1"}};
  void* kernel_ = nullptr;
  std::uint64_t memory_ = 0;
};

}  // namespace

std::unique_ptr<Driver> load_cuda() {
  return std::make_unique<CudaDriver>();
}

}  // namespace heddle::gpu_test
