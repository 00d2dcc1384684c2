#pragma once

namespace heddle::remote {

/// `heddle courier`: takes an `Assignment` from the coordinator on that socket, and sees it
/// through. If the coordinator dies, it cancels the job. Returns the process's exit code.
int serve_as_courier(int socket);

}  // namespace heddle::remote
