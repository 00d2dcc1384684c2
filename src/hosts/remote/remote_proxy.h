#pragma once

namespace heddle::hosts {

/// `heddle remote-proxy`: takes an `ProxyRequest` from the coordinator on that socket, and sees it
/// through. If the coordinator dies, it cancels the job. Returns the process's exit code.
int run_remote_proxy(int socket);

}  // namespace heddle::hosts
