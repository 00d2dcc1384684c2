#pragma once

#include <string>
#include <vector>

#include "run/sources/earlier_state.h"
#include "run/sources/repository_record.h"

// Moves what a repository has under an earlier key. Each function can be cut off at any point and
// called again. They throw `Error`.
namespace heddle::sources {

/// Moves the caches that were saved by those of `runs` that are `is_own`. Where the new key has the
/// same cache already, that one stays.
void move_caches(const std::string& from_key, const std::vector<StoredRun>& runs,
                 const std::string& to_key);

/// A run keeps its number if that is above all under `to_key`, and otherwise gets the next, which
/// its journal and those that refer to it then name. Runs that are still going on stay in
/// `earlier`.
void move_runs(EarlierRuns& earlier, const std::string& to_key);

}  // namespace heddle::sources
