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
/// Returns the capacity of the file system that holds `path`, or that would hold it.
[[nodiscard]] std::optional<Capacity> disk_capacity(std::string path);

/// Returns an id that changes with every boot.
[[nodiscard]] std::string boot_id();
/// Returns an id that stays the same across boots.
[[nodiscard]] std::string machine_id();
[[nodiscard]] std::string host_name();
/// Returns the path of the program that this process runs.
[[nodiscard]] std::string own_program();
/// Returns this user's home folder from the user database, whatever `HOME` says.
[[nodiscard]] std::string user_home();
/// Returns the user's login name, or "user" and the number if there is none.
[[nodiscard]] std::string user_name(uid_t user);

}  // namespace heddle
