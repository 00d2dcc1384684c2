#pragma once

#include "workflow/model/schema.h"

namespace heddle::workflow {

/// The schemas give the keys of each kind of file, and the contexts that each key may use.
[[nodiscard]] const Schema& workflow_schema();
[[nodiscard]] const Schema& action_schema();

}  // namespace heddle::workflow
