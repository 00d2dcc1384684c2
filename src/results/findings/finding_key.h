#pragma once

#include <string>

#include "protocol/results.h"

// Keys that identify a finding. `SourceTree::place` must have resolved the finding's location.
namespace heddle::results {

/// Returns a key that is equal for duplicates within a job, such as one fault in many threads or a
/// header's warning in every file that includes the header.
[[nodiscard]] std::string fold_key(const protocol::Finding& finding);

/// Returns 16 hexadecimal digits that stay the same from commit to commit, even when lines move and
/// addresses change. Journals store these fingerprints.
[[nodiscard]] std::string fingerprint(const protocol::Finding& finding);

}  // namespace heddle::results
