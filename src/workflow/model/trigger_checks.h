#pragma once

#include "workflow/model/node.h"

namespace heddle::workflow {

/// Reports what the schema cannot see under `on`: patterns, cron expressions, inputs' defaults.
void check_triggers(const Node& on, const Reporter& reporter);

}  // namespace heddle::workflow
