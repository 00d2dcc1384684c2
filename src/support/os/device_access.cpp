#include "support/os/device_access.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "support/os/fd.h"

namespace heddle {
namespace {

/// NVIDIA's capability files grant their right to whoever can read them.
bool is_only_read(const std::string& device) {
  return device.starts_with("/dev/nvidia-caps/");
}

std::string closed_device(const std::string& device, int code) {
  return cat("cannot open ", printable(device), ": ", std::generic_category().message(code));
}

}  // namespace

std::string find_closed_device(const Strings& files) {
  for (const auto& file : files) {
    const int mode = is_only_read(file) ? R_OK : R_OK | W_OK;
    if (::faccessat(AT_FDCWD, file.c_str(), mode, AT_EACCESS) != 0)
      return closed_device(file, errno);
  }
  return {};
}

std::string try_opening_devices(const Strings& files) {
  for (const auto& file : files) {
    const Fd opened(::open(file.c_str(), (is_only_read(file) ? O_RDONLY : O_RDWR) | O_CLOEXEC));
    if (!opened) return closed_device(file, errno);
  }
  return {};
}

}  // namespace heddle
