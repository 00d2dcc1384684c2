#pragma once

#include "support/ledger/ledger.h"

// A running job is on its host's ledger. Its processes have its token in `HEDDLE_JOB`, and so can
// be found even if every process of heddle's has been killed.
namespace heddle::ledger {

/// Records a running job. Returns nothing if the record cannot be written; the job may still run.
[[nodiscard]] std::optional<Entry> note_job(const protocol::JobSpec& spec);

/// Ends the processes of the job that `record` names, and removes its scripts. Throws `Error` if
/// something is left.
void clear_job(const Record& record);

}  // namespace heddle::ledger
