#include "gpu/devices/nvml.h"

#include <dlfcn.h>

#include "support/os/environment.h"
#include "support/os/process.h"

namespace heddle::gpu::nvml {
namespace {

Library load() {
  // Threads that the library starts must not take the signals that this process reads from a queue.
  const SignalsBlocked blocked;
  const auto path = get_variable("HEDDLE_NVML_LIBRARY");
  void* handle = ::dlopen(path.empty() ? "libnvidia-ml.so.1" : path.c_str(), RTLD_LAZY);
  Library loaded{handle, handle == nullptr ? ::dlerror() : ""};
  if (handle != nullptr) loaded.status = loaded.init();
  return loaded;
}

}  // namespace

void* find_symbol(void* library, const char* name, const char* older_name) {
  if (library == nullptr) return nullptr;
  void* address = ::dlsym(library, name);
  return address != nullptr || older_name == nullptr ? address : ::dlsym(library, older_name);
}

const Library& library() {
  static const Library loaded = load();
  return loaded;
}

std::string text_of(const Function<Device, char*, unsigned>& get, Device device) {
  Text text{};
  const auto status = get(device, text.data(), text.size());
  text.back() = '\0';
  return status == kSuccess ? text.data() : "";
}

}  // namespace heddle::gpu::nvml
