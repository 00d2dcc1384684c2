#include "job/isolation/common/hidden_paths.h"

#include <sys/stat.h>

#include <algorithm>
#include <filesystem>

#include "support/os/environment.h"
#include "support/os/files.h"
#include "support/os/machine.h"

namespace heddle::isolation {
namespace {

/// Returns whether the file is private whatever its mode says.
bool is_key_or_password(const std::string& path) {
  return among(path,
               "/etc/shadow /etc/shadow- /etc/gshadow /etc/gshadow- /etc/security/opasswd "
               "/etc/krb5.keytab /etc/ssl/private /etc/pki/tls/private /etc/munge") ||
         (path.starts_with("/etc/ssh/") && path.ends_with("_key"));
}

bool is_closed_to_others(const std::string& path, const struct stat& status) {
  if (S_ISDIR(status.st_mode)) return (status.st_mode & S_IXOTH) == 0;
  // The listed files hold no secret, and no program works without them.
  return S_ISREG(status.st_mode) && (status.st_mode & S_IROTH) == 0 && status.st_size > 0 &&
         !among(path, "/etc/passwd /etc/group /etc/hosts /etc/resolv.conf /etc/ld.so.cache");
}

void find_private_files(const std::string& folder, int depth, Strings& found) {
  std::error_code failure;
  for (std::filesystem::directory_iterator entry(folder, failure), end; !failure && entry != end;
       entry.increment(failure)) {
    const std::string& path = entry->path().native();
    struct stat status{};
    if (std::error_code gone; entry->is_symlink(gone)) {
      if (is_key_or_password(path) && exists(path)) found.push_back(real_path(path));
    } else if (::lstat(path.c_str(), &status) != 0) {
      continue;
    } else if (is_closed_to_others(path, status) || is_key_or_password(path)) {
      found.push_back(path);
    } else if (S_ISDIR(status.st_mode) && depth > 1) {
      find_private_files(path, depth - 1, found);
    }
  }
}

}  // namespace

Strings hidden_folders(const Strings& more) {
  auto paths = more;
  paths.insert(paths.end(), {"/home", "/root", get_variable("HOME"), user_home(),
                             get_variable("XDG_RUNTIME_DIR")});
  std::erase_if(paths, [](const std::string& path) {
    return !path.starts_with('/') || !exists(path) || real_path(path) == "/";
  });
  return paths;
}

Strings private_system_files() {
  Strings found;
  // Each job pays for this search, so it goes deep only where settings are kept.
  for (const auto& [folder, depth] : {std::pair("/etc", 6),
                                      {"/usr/local/etc", 6},
                                      {"/var/lib", 2},
                                      {"/var/lib/cloud", 3},
                                      {"/var/lib/kubelet", 2},
                                      {"/var/lib/rancher", 3},
                                      {"/var/log", 1},
                                      {"/var/spool", 2},
                                      {"/var/backups", 1},
                                      {"/boot", 1}})
    find_private_files(real_path(folder), depth, found);
  return found;
}

Strings host_sockets() {
  Strings paths;
  const auto add = [&](const std::string& path) {
    // The name service's sockets stay, or users and groups would have no names.
    if (path.starts_with('/') && !path.starts_with("/var/lib/sss/") && !has(paths, path))
      paths.push_back(path);
  };
  for (const char* name : {"DOCKER_HOST", "CONTAINER_HOST", "SSH_AUTH_SOCK"})
    add(std::string(without_prefix(get_variable(name), "unix://")));
  const auto table = exists("/proc/net/unix") ? read_file("/proc/net/unix", 256 * kMebibyte) : "";
  for (const auto& line : split(table, '\n')) {
    if (const auto at = line.find(" /"); at != std::string::npos) add(line.substr(at + 1));
  }
  return paths;
}

bool is_socket(const std::string& path) {
  struct stat status{};
  return ::stat(path.c_str(), &status) == 0 && S_ISSOCK(status.st_mode);
}

bool lies_in(std::string_view path, const Strings& folders) {
  return std::ranges::any_of(folders, [&](const auto& folder) { return is_within(path, folder); });
}

}  // namespace heddle::isolation
