#include "protocol/platform.h"

#include <link.h>
#include <sys/utsname.h>

#include <cstring>
#include <span>

#include "support/base/digest.h"
#include "support/base/text.h"

namespace heddle::protocol {
namespace {

std::size_t padded(std::size_t size) {
  return (size + 3) / 4 * 4;
}

std::string_view find_build_id(std::string_view notes) {
  for (ElfW(Nhdr) header{}; notes.size() >= sizeof header;) {
    std::memcpy(&header, notes.data(), sizeof header);
    const auto content = sizeof header + padded(header.n_namesz);
    if (content + padded(header.n_descsz) > notes.size()) break;
    if (header.n_type == NT_GNU_BUILD_ID) return notes.substr(content, header.n_descsz);
    notes.remove_prefix(content + padded(header.n_descsz));
  }
  return {};
}

int read_main_program(dl_phdr_info* program, std::size_t /*size*/, void* result) {
  for (const auto& segment : std::span(program->dlpi_phdr, program->dlpi_phnum)) {
    if (segment.p_type != PT_NOTE) continue;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives addresses as integers
    const auto* notes = reinterpret_cast<const char*>(program->dlpi_addr + segment.p_vaddr);
    *static_cast<std::string*>(result) += find_build_id({notes, segment.p_memsz});
  }
  return 1;  // the main program comes first
}

}  // namespace

const Platform& Platform::own() {
  static const Platform platform = [] {
    utsname kernel{};
    ::uname(&kernel);
    std::string build_id;
    ::dl_iterate_phdr(read_main_program, &build_id);
    return Platform{kernel.sysname, kernel.machine, to_hex(build_id)};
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
