#pragma once

namespace heddle::hosts {

/// `heddle remote-proxy`: carries out the `ProxyRequest` that the coordinator sends on that socket.
/// If the coordinator dies, the proxy cancels the job. Returns the process's exit code.
int run_remote_proxy(int socket);

}  // namespace heddle::hosts
