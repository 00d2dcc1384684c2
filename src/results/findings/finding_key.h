#pragma once

#include <string>

#include "protocol/results.h"

// When two findings that `SourceTree` has placed are the same.
namespace heddle::results {

/// Equal for duplicates within a job, such as one fault in many threads or a header's warning in
/// every file that includes it.
[[nodiscard]] std::string fold_key(const protocol::Finding& finding);

/// 16 hexadecimal digits that stay the same from commit to commit, when lines move and addresses
/// change. Journals hold these.
[[nodiscard]] std::string fingerprint(const protocol::Finding& finding);

}  // namespace heddle::results
