#include "hosts/ssh/command.h"

namespace heddle::hosts {

// ssh uses the first value of an option, so the settings can override heddle's. An existing master
// connection is used, but none is started, because it would tie other jobs to this job's end.
Command ssh_command(const protocol::Access& access, const Strings& argv) {
  Strings ssh = {"ssh"};
  ssh.insert(ssh.end(), access.ssh_args.begin(), access.ssh_args.end());
  for (const char* option : {"BatchMode=yes", "ControlMaster=no", "ForwardAgent=no",
                             "ForwardX11=no", "ClearAllForwardings=yes", "RemoteCommand=none"})
    ssh.insert(ssh.end(), {"-o", option});
  ssh.insert(ssh.end(), {"-T", "--", access.ssh});
  for (const auto& word : argv) ssh.push_back(shell_quote(word));
  return {"", std::move(ssh), inherited_environment(), ""};
}

ShellLauncher ssh_launcher(const protocol::Access& access, const Strings& argv) {
  return {ssh_command(access, argv),
          "",
          {{"Host key verification failed", "connect once with ssh, and check its key"}}};
}

bool is_dropped_login(std::string_view error_output) {
  return contains(error_output, "kex_exchange_identification");
}

}  // namespace heddle::hosts
