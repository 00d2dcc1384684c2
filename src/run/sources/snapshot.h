#pragma once

#include <string>

#include "protocol/job_spec.h"
#include "run/sources/repository.h"

namespace heddle::sources {

/// Captures the working tree for a run: HEAD if it is clean, otherwise a commit on top of HEAD with
/// the tracked and unignored files, those of submodules included. The same files give the same
/// commit. The user's index, refs and objects are not touched: each snapshot is written anew to the
/// folder of `repository.reader`, so it lasts as long as that, and no earlier damage can reach it.
[[nodiscard]] protocol::Sources take_snapshot(const Repository& repository);

/// Returns the sources at HEAD, whatever the working tree holds.
[[nodiscard]] protocol::Sources at_head(const Repository& repository);

/// Returns the folder for the git objects that are made for this run.
[[nodiscard]] std::string run_objects(const Repository& repository);

}  // namespace heddle::sources
