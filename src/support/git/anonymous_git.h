#pragma once

#include "support/os/process.h"

namespace heddle::git {

/// Runs git commands as `run` does, but as a stranger would: with none of the user's credential
/// helpers, headers, certificates, `.netrc`, SSH keys or agent. What says only how to reach a
/// server stays: `insteadOf`, proxies and certificate authorities. So does what the caller has
/// added to a command's environment.
[[nodiscard]] Runner without_credentials(Runner run);

/// Whether `url` is of a web server, and could lead nowhere else if `insteadOf` made it a path.
[[nodiscard]] bool is_plain_web_url(std::string_view url);

}  // namespace heddle::git
