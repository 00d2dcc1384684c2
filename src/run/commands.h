#pragma once

#include <cstdint>

#include "run/request.h"

// Each returns its exit code, or throws `InvalidInput`.

namespace heddle::run {

int run_workflows(Request request);

enum class PlanFormat : std::uint8_t { text, json, mermaid };
int show_plan(Request request, PlanFormat format);

int list_jobs(Request request, bool json);

}  // namespace heddle::run
