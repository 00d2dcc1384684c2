#pragma once

#include <string>

#include "protocol/job_spec.h"
#include "run/sources/repository.h"

namespace heddle::sources {

/// Writes the folder `.github` as `sources.commit` has it, and returns the folder above, which
/// stands for the repository's root and lasts as long as `repository.reader`. Files that git does
/// not see, such as ignored workflows, are taken from the working tree. Throws `Error`.
[[nodiscard]] std::string export_github_folder(const Repository& repository,
                                               const protocol::Sources& sources);

}  // namespace heddle::sources
