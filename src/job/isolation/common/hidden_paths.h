#pragma once

#include <string_view>

#include "support/base/text.h"

// What of this machine a confined job must not see, in the sandbox and in containers alike.
namespace heddle::isolation {

/// The folders of which every job has an empty one of its own.
constexpr std::string_view kPrivateFolders = "/tmp /var/tmp /run";

/// Returns the home folders and `more`, as far as they exist.
[[nodiscard]] Strings hidden_folders(const Strings& more);

/// Returns the system's password and key files, and its other files and folders that are closed to
/// ordinary users. Root could read them without any capability, as their owner.
[[nodiscard]] Strings private_system_files();

/// Returns the sockets of engines, agents and other programs. A read-only mount does not keep a
/// process from connecting to a socket.
[[nodiscard]] Strings host_sockets();
[[nodiscard]] bool is_socket(const std::string& path);

[[nodiscard]] bool lies_in(std::string_view path, const Strings& folders);

}  // namespace heddle::isolation
