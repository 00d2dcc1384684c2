#include "protocol/platform.h"

#include <sys/utsname.h>

#include "protocol/channel.h"
#include "support/base/text.h"

namespace heddle::protocol {

const Platform& Platform::own() {
  static const Platform platform = [] {
    utsname kernel{};
    ::uname(&kernel);
    return Platform{kernel.sysname, kernel.machine, build_id()};
  }();
  return platform;
}

std::string Platform::architecture() const {
  if (processor == "x86_64") return "X64";
  if (processor == "aarch64") return "ARM64";
  if (processor == "ppc64le") return "PPC64";
  return ascii_upper(processor);
}

}  // namespace heddle::protocol
