// For the tests on real hardware: uses a GPU through the CUDA driver, so that no toolkit is needed.
//
//   cuda_user                     prints the UUID of each GPU that it can see
//   cuda_user MEBIBYTES SECONDS   also keeps that much of the first one's memory busy for so long

#include <dlfcn.h>

#include <array>
#include <chrono>
#include <cstdint>
#include <iomanip>
#include <iostream>
#include <string>

namespace {

template <typename... Arguments>
bool call(const char* name, Arguments... arguments) {
  static void* const driver = ::dlopen("libcuda.so.1", RTLD_NOW);
  void* address = driver == nullptr ? nullptr : ::dlsym(driver, name);
  return address != nullptr && reinterpret_cast<int (*)(Arguments...)>(address)(arguments...) == 0;
}

void print_uuid(int device) {
  std::array<unsigned char, 16> uuid{};
  call("cuDeviceGetUuid_v2", uuid.data(), device);
  std::cout << "GPU" << std::hex << std::setfill('0');
  for (std::size_t at = 0; at < uuid.size(); ++at)
    std::cout << (at % 2 == 0 && at != 2 && at <= 10 ? "-" : "") << std::setw(2) << +uuid.at(at);
  std::cout << '\n' << std::flush;
}

bool keep_busy(std::size_t bytes, std::chrono::duration<double> time) {
  void* context = nullptr;
  std::uint64_t memory = 0;
  bool works = call("cuDevicePrimaryCtxRetain", &context, 0) && call("cuCtxSetCurrent", context) &&
               call("cuMemAlloc_v2", &memory, bytes);
  std::cout << (works ? "holding\n" : "") << std::flush;
  for (const auto end = std::chrono::steady_clock::now() + time;
       works && std::chrono::steady_clock::now() < end;)
    works = call("cuMemsetD32_v2", memory, 1U, bytes / 4) && call("cuCtxSynchronize");
  return works;
}

}  // namespace

int main(int argc, char** argv) {
  int count = 0;
  if (call("cuInit", 0U)) call("cuDeviceGetCount", &count);
  for (int device = 0; device < count; ++device) print_uuid(device);
  if (argc < 3) return 0;
  return keep_busy(std::stoul(argv[1]) << 20U, std::chrono::duration<double>(std::stod(argv[2])))
             ? 0
             : 1;
}
