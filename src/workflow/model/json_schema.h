#pragma once

#include "workflow/expr/value.h"
#include "workflow/model/schema.h"

namespace heddle::workflow {

/// As JSON Schema, draft 7, which editors know best. For a schema without expressions.
[[nodiscard]] expr::Value to_json_schema(const Schema& schema, const std::string& title);

}  // namespace heddle::workflow
