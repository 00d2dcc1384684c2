#pragma once

#include <string>

#include "support/base/text.h"
#include "support/os/environment.h"

// Keeps the tools on `PATH` working when the folders that they live in are hidden.
namespace heddle::isolation {

/// The files and folders under `hidden` that those tools need. A toolchain is taken whole. Of any
/// other folder only the usual parts of an installation are, since it may be a project with
/// secrets.
[[nodiscard]] Strings tool_paths(const StringMap& environment, const Strings& hidden);

/// rustup and Python look for what the user has installed under `$HOME`. This leads them there from
/// the job's own home, which stays writable for installers.
void furnish_home(const std::string& home, const StringMap& environment);

}  // namespace heddle::isolation
