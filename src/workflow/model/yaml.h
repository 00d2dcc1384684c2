#pragma once

#include "workflow/model/diagnostics.h"
#include "workflow/model/node.h"

namespace heddle::workflow {

/// Parses the reporter's file by YAML 1.2's core schema, as GitHub does. A file with no content is
/// a null scalar. The result is absent if the file is not YAML or passes a limit.
[[nodiscard]] Node parse_yaml(const Reporter& reporter);

}  // namespace heddle::workflow
