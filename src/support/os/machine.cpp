#include "support/os/machine.h"

#include <pwd.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <array>
#include <filesystem>
#include <map>

#include "support/base/units.h"
#include "support/os/files.h"

namespace heddle {

std::optional<Capacity> memory_capacity() {
  const auto text = read_attribute("/proc/meminfo");
  const auto kibibytes = [&](std::string_view name) -> std::optional<std::uint64_t> {
    const auto at = text.find(name);
    if (at == std::string::npos) return std::nullopt;
    const auto parts = words(first_line(std::string_view(text).substr(at)));
    return parts.size() > 1 ? parse_unsigned(parts[1]) : std::nullopt;
  };
  const auto total = kibibytes("MemTotal:");
  const auto available = kibibytes("MemAvailable:");
  if (!total || !available) return std::nullopt;
  return Capacity{*total * 1024, *available * 1024};
}

std::optional<Capacity> disk_capacity(std::string path) {
  struct statvfs status{};
  while (::statvfs(path.c_str(), &status) != 0) {
    if (parent_path(path) == path) return std::nullopt;
    path = parent_path(path);
  }
  if (status.f_blocks == 0) return std::nullopt;
  return Capacity{status.f_blocks * status.f_frsize, status.f_bavail * status.f_frsize};
}

std::string boot_id() {
  return read_attribute("/proc/sys/kernel/random/boot_id");
}

std::string machine_id() {
  const auto id = read_attribute("/etc/machine-id");
  return id.empty() ? host_name() : id;
}

std::string host_name() {
  return read_attribute("/proc/sys/kernel/hostname");
}

std::string own_program() {
  std::error_code ignored;
  // An upgrade may have put another file in its place.
  return replace_all(std::filesystem::read_symlink("/proc/self/exe", ignored).string(),
                     " (deleted)", "");
}

std::string user_home() {
  const passwd* entry = ::getpwuid(::geteuid());
  return entry == nullptr ? "" : entry->pw_dir;
}

std::string user_name(uid_t user) {
  // A directory service can be slow, and processes that wait for a GPU ask again and again.
  thread_local std::map<uid_t, std::string> known;
  if (const auto name = known.find(user); name != known.end()) return name->second;
  passwd entry{};
  passwd* found = nullptr;
  std::array<char, 4096> storage{};
  ::getpwuid_r(user, &entry, storage.data(), storage.size(), &found);
  return known[user] = found == nullptr ? cat("user ", user) : found->pw_name;
}

}  // namespace heddle
