#pragma once

#include "workflow/expr/value.h"
#include "workflow/model/schema.h"

namespace heddle::workflow {

/// Converts a schema without expressions to JSON Schema draft 7, which editors support best.
[[nodiscard]] expr::Value to_json_schema(const Schema& schema, const std::string& title);

}  // namespace heddle::workflow
