#pragma once

#include <string>
#include <vector>

#include "protocol/isolation_spec.h"
#include "support/os/process.h"

namespace heddle::isolation {

/// What a process in the sandbox sees, besides the machine's files, read-only.
struct Sandbox {
  /// Besides home folders, temporary folders and sockets.
  Strings hidden;
  /// These show although they lie in what is hidden; later ones lie over earlier ones.
  std::vector<protocol::Mount> mounts;
  /// Files that stay hidden even inside `mounts`.
  Strings secret_files;
  Strings devices;
  /// Becomes `HOME`. It must lie in one of `mounts`.
  std::string home;
  protocol::JobPolicy policy;
  /// A folder of the host for its /tmp and /var/tmp, and for the files that cover hidden ones. The
  /// caller removes it. Without one, those are in memory, which suits only a brief command.
  std::string own_files;
  /// If set, the content of its /etc/resolv.conf. This needs `own_files`.
  std::string resolv_conf;
  /// If there are any, all that its /proc/driver has: paths there, and what is shown at each.
  StringMap driver_entries;

  /// The command that runs `argv` as process 1 of a new sandbox, with this process's variables less
  /// those that lead to what is hidden. It sees this program as `kProgramInside`. Throws
  /// `IsolationUnavailable`.
  [[nodiscard]] Command command(const Strings& argv) const;
};

constexpr const char* kProgramInside = "/run/heddle/heddle";

struct SandboxFault {
  std::string cause;
  std::string remedy;

  /// Returns the whole message, with the other kinds of isolation that `policy` allows.
  [[nodiscard]] std::string message(const protocol::JobPolicy& policy) const;
};

/// `complaint` is what bubblewrap wrote; empty if it is not installed.
[[nodiscard]] SandboxFault diagnose_sandbox(std::string_view complaint);

}  // namespace heddle::isolation
