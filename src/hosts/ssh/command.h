#pragma once

#include <string_view>

#include "hosts/transport/connection.h"

namespace heddle::hosts {

/// Returns the command that runs `argv` at `access.ssh`. No shell there interprets the words.
[[nodiscard]] Command ssh_command(const protocol::Access& access, const Strings& argv);

/// Returns a launcher that runs `argv` at `access.ssh`. `argv` must be `/bin/sh` or start it.
[[nodiscard]] ShellLauncher ssh_launcher(const protocol::Access& access, const Strings& argv);

/// Returns whether ssh's error output shows that a busy sshd dropped the login.
[[nodiscard]] bool is_dropped_login(std::string_view error_output);

}  // namespace heddle::hosts
