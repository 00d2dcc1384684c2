#pragma once

#include <cstdint>

#include "run/setup/request.h"

// Each returns its exit code, or throws `InvalidInput`.

namespace heddle::run {

struct RunChoice;

int run_workflows(Request request);
/// `renewed` has the flags that are given now; the rest is as in that run.
int resume(const RunChoice& which, const Request& renewed);
/// `job` is empty for the first that failed. Returns the shell's exit code.
int open_shell(RunChoice which, std::string job, const Request& renewed);

enum class PlanFormat : std::uint8_t { text, json, mermaid };
int show_plan(Request request, PlanFormat format);

int list_jobs(Request request, bool json);

}  // namespace heddle::run
