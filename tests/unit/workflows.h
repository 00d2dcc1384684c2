#pragma once

#include <string>

#include "support/base/error.h"
#include "workflow/model/workflow.h"

namespace heddle::test {

inline workflow::SourcePtr source_of(std::string text) {
  return std::make_shared<const workflow::SourceFile>("ci.yml", std::move(text));
}

/// Throws if the text has errors.
inline std::shared_ptr<workflow::Workflow> parse_valid(std::string text) {
  workflow::Diagnostics problems;
  auto parsed = workflow::parse_workflow({source_of(std::move(text)), problems});
  if (has_errors(problems)) throw Error(render(problems));
  return parsed;
}

}  // namespace heddle::test
