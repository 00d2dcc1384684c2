#include "support/ledger/jobs.h"

#include "support/base/error.h"
#include "support/os/files.h"
#include "support/os/process_tree.h"

namespace heddle::ledger {

std::optional<Entry> note_job(const protocol::JobSpec& spec) {
  try {
    return Entry(spec.ledger, {kFormat, "job", spec.holder, spec.owner, 0, spec.token}, false);
  } catch (const Error&) {
    return std::nullopt;
  }
}

// Only the record's name is needed, so a record that a power cut has emptied is no obstacle.
void clear_job(const Record& record) {
  const auto survivors = end_lease_processes("HEDDLE_JOB", record.name);
  remove_tree(scratch_directory(record.name));
  if (!survivors.empty()) throw Error(cat("its process ", survivors[0], " cannot be ended"));
}

}  // namespace heddle::ledger
