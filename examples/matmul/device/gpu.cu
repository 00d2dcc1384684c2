#include <cstdio>
#include <cstdlib>
#include <exception>
#include <new>
#include <stdexcept>

#include "device/device.h"
#include "device/vendor.h"

namespace device {
namespace {

#ifdef __HIP__
constexpr const char* kBackend = "HIP";
using Properties = hipDeviceProp_t;
hipError_t allocate_pinned(void** address, std::size_t bytes) {
  return hipHostMalloc(address, bytes, hipHostMallocDefault);
}
hipError_t free_pinned(void* address) {
  return hipHostFree(address);
}
#else
constexpr const char* kBackend = "CUDA";
using Properties = cudaDeviceProp;
cudaError_t allocate_pinned(void** address, std::size_t bytes) {
  return cudaHostAlloc(address, bytes, cudaHostAllocDefault);
}
cudaError_t free_pinned(void* address) {
  return cudaFreeHost(address);
}
#endif

/// For destructors, which cannot throw. A failure is only shown if another is being reported.
void check_release(GPU(Error_t) status, const char* action) {
  if (status == GPU(Success)) return;
  std::fprintf(stderr, "%s cannot %s: %s\n", kBackend, action, GPU(GetErrorString)(status));
  if (std::uncaught_exceptions() == 0) std::abort();
}

GPU(Stream_t) native(StreamHandle stream) {
  return static_cast<GPU(Stream_t)>(stream);
}

}  // namespace

void check(GPU(Error_t) status, const char* action) {
  if (status == GPU(Success)) return;
  throw std::runtime_error(std::string(kBackend) + " cannot " + action + ": " +
                           GPU(GetErrorString)(status));
}

std::string_view backend() {
  return kBackend;
}

std::string model() {
  int index = 0;
  check(GPU(GetDevice)(&index), "find a GPU");
  Properties properties{};
  check(GPU(GetDeviceProperties)(&properties, index), "find a GPU");
  return properties.name;
}

Allocation allocate(Memory memory, std::size_t bytes) {
  if (memory == Memory::host)
    return {::operator new(bytes), [](void* each) { ::operator delete(each); }};
  void* address = nullptr;
  if (memory == Memory::pinned) {
    check(allocate_pinned(&address, bytes), "allocate pinned memory");
    return {address, [](void* each) { check_release(free_pinned(each), "free pinned memory"); }};
  }
  check(GPU(Malloc)(&address, bytes), "allocate device memory");
  return {address, [](void* each) { check_release(GPU(Free)(each), "free device memory"); }};
}

Stream make_stream() {
  GPU(Stream_t) stream = nullptr;
  check(GPU(StreamCreateWithFlags)(&stream, GPU(StreamNonBlocking)), "create a stream");
  return {stream, [](StreamHandle each) {
            check_release(GPU(StreamDestroy)(native(each)), "destroy a stream");
          }};
}

void synchronize(StreamHandle stream) {
  check(GPU(StreamSynchronize)(native(stream)), "finish a stream's work");
}

void wait_for(StreamHandle waiter, StreamHandle other) {
  GPU(Event_t) event = nullptr;
  check(GPU(EventCreateWithFlags)(&event, GPU(EventDisableTiming)), "create an event");
  auto status = GPU(EventRecord)(event, native(other));
  if (status == GPU(Success)) status = GPU(StreamWaitEvent)(native(waiter), event, 0);
  // The runtime keeps an event until it has happened.
  check(GPU(EventDestroy)(event), "destroy an event");
  check(status, "make one stream wait for another");
}

void copy(void* to, const void* from, std::size_t bytes, StreamHandle stream) {
  check(GPU(MemcpyAsync)(to, from, bytes, GPU(MemcpyDefault), native(stream)), "copy");
}

void copy_rows(void* to, std::size_t to_pitch, const void* from, std::size_t from_pitch,
               std::size_t width, std::size_t height, StreamHandle stream) {
  check(GPU(Memcpy2DAsync)(to, to_pitch, from, from_pitch, width, height, GPU(MemcpyDefault),
                           native(stream)),
        "copy rows");
}

}  // namespace device
