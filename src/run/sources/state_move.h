#pragma once

#include <string>
#include <vector>

#include "run/sources/path_keyed_state.h"
#include "run/sources/repository_record.h"

// Moves what a repository has under an earlier key. Each function can be cut off at any point and
// called again. They throw `Error`.
namespace heddle::sources {

/// Moves the caches that were saved by the `runs` that have `is_own`. Where the new key has the
/// same cache already, that one stays.
void move_caches(const std::string& from_key, const std::vector<StoredRun>& runs,
                 const std::string& to_key);

/// Moves the runs. A run keeps its number if that is above all under `to_key`, and otherwise gets
/// the next. Its journal and the journals that refer to it then have the new number. Runs that are
/// still going on stay in `earlier`.
void move_runs(EarlierRuns& earlier, const std::string& to_key);

}  // namespace heddle::sources
