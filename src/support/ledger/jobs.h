#pragma once

#include "support/ledger/ledger.h"

// A running job is on its host's ledger. Its processes have its token in `HEDDLE_JOB`, and so can
// be found even if every process of heddle's has been killed.
namespace heddle::ledger {

/// Nothing if it cannot be written, which does not keep the job from running.
[[nodiscard]] std::optional<Entry> note_job(const protocol::JobSpec& spec);

/// Ends the processes of the job that a record in such a ledger names, and removes its scripts.
/// Throws `Error` if something is left.
void clear_job(const Record& record);

}  // namespace heddle::ledger
