#pragma once

#include <cstdint>

#include "run/setup/run_request.h"

// Each returns its exit code, or throws `InvalidInput`.

namespace heddle::run {

struct RunChoice;

int run_workflows(RunRequest request);
/// `renewed` has the flags that are given now; the rest is as in that run.
int resume(const RunChoice& which, const RunRequest& renewed);
/// `job` is empty for the first that failed. Returns the shell's exit code.
int open_shell(RunChoice which, std::string job, const RunRequest& renewed);

enum class PlanFormat : std::uint8_t { text, json, mermaid };
int show_plan(RunRequest request, PlanFormat format);

int list_jobs(RunRequest request, bool json);

}  // namespace heddle::run
