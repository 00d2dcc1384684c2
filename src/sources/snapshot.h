#pragma once

#include <string>

#include "protocol/job_spec.h"
#include "sources/repository.h"

namespace heddle::sources {

/// Fixes the working tree for a run: HEAD if it is clean, otherwise a commit on top of HEAD with
/// the tracked and unignored files, those of submodules included. New objects go to `store`; the
/// user's index, refs and objects are not touched. The same files give the same commit.
[[nodiscard]] protocol::Sources take_snapshot(const Repository& repository,
                                              const std::string& store);

/// HEAD, whatever the working tree holds.
[[nodiscard]] protocol::Sources at_head(const Repository& repository);

}  // namespace heddle::sources
