#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>

// Facts about this machine, from the kernel.
namespace heddle {

struct Capacity {
  std::uint64_t total = 0;
  std::uint64_t available = 0;
};

[[nodiscard]] std::optional<Capacity> memory_capacity();
/// Of the file system that holds `path`, or that would hold it.
[[nodiscard]] std::optional<Capacity> disk_capacity(std::string path);

/// Changes with every boot.
[[nodiscard]] std::string boot_id();
/// Stays the same across boots.
[[nodiscard]] std::string machine_id();
[[nodiscard]] std::string host_name();
/// The file that this process runs.
[[nodiscard]] std::string own_program();
/// This user's home folder by the system's word, whatever `HOME` says.
[[nodiscard]] std::string user_home();
/// The login, or the number if it has none.
[[nodiscard]] std::string user_name(uid_t user);

}  // namespace heddle
