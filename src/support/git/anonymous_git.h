#pragma once

#include "support/os/process.h"

namespace heddle::git {

/// Returns a `Runner` that runs git as `run` does, but without the user's credential helpers,
/// headers, certificates, `.netrc`, SSH keys or agent. It keeps `insteadOf` rules, proxies,
/// certificate authorities, and what the caller has added to a command's environment.
[[nodiscard]] Runner without_credentials(Runner run);

/// Returns whether `url` is a web URL that could lead nowhere else if `insteadOf` made it a path.
[[nodiscard]] bool is_plain_web_url(std::string_view url);

}  // namespace heddle::git
