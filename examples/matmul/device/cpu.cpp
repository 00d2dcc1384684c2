// A stream here does nothing until it is waited for, which is the latest that a GPU may start. So
// code that forgets to wait fails on the CPU every time.

#include <cstring>
#include <deque>
#include <new>
#include <utility>

#include "device/device.h"
#include "device/emulator.h"

namespace device {
namespace {

using Queue = std::deque<std::function<void()>>;

}  // namespace

std::string_view backend() {
  return "CPU";
}

std::string model() {
  return "an emulated GPU";
}

Allocation allocate(Memory, std::size_t bytes) {
  return {::operator new(bytes), [](void* each) { ::operator delete(each); }};
}

Stream make_stream() {
  return {new Queue, [](StreamHandle each) { delete static_cast<Queue*>(each); }};
}

void enqueue(StreamHandle stream, std::function<void()> work) {
  if (stream == nullptr) {
    work();
  } else {
    static_cast<Queue*>(stream)->push_back(std::move(work));
  }
}

void synchronize(StreamHandle stream) {
  auto* queue = static_cast<Queue*>(stream);
  while (queue != nullptr && !queue->empty()) {
    const auto work = std::move(queue->front());
    queue->pop_front();
    work();
  }
}

void wait_for(StreamHandle waiter, StreamHandle other) {
  enqueue(waiter, [other] { synchronize(other); });
}

void copy(void* to, const void* from, std::size_t bytes, StreamHandle stream) {
  copy_rows(to, bytes, from, bytes, bytes, 1, stream);
}

void copy_rows(void* to, std::size_t to_pitch, const void* from, std::size_t from_pitch,
               std::size_t width, std::size_t height, StreamHandle stream) {
  enqueue(stream, [=] {
    for (std::size_t row = 0; row < height; ++row) {
      std::memcpy(static_cast<char*>(to) + (row * to_pitch),
                  static_cast<const char*>(from) + (row * from_pitch), width);
    }
  });
}

}  // namespace device
