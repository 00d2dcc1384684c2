#pragma once

#include "protocol/job_spec.h"
#include "run/sources/repository.h"

namespace heddle::sources {

/// Keeps the commits and trees of this run's snapshot, but none of its files, and lets git see
/// those of the repository's earlier runs. From them git works out what a host has been sent
/// already. They only save time, so they may be removed at any moment, and a failure here is
/// ignored. This also prunes the cache's snapshots and mirrors. Call it when the run's objects are
/// complete.
void link_to_earlier_snapshots(const Repository& repository, protocol::Sources& sources);

}  // namespace heddle::sources
