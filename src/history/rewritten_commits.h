#pragma once

#include "history/records.h"
#include "support/base/text.h"

namespace heddle::history {

/// Those of `commits` that have left the base branch of `run`, through an amend, a rebase or a
/// reset. A commit of which git cannot tell is not among them.
[[nodiscard]] Strings rewritten_commits(const Strings& commits, const RunStarted& run);

}  // namespace heddle::history
