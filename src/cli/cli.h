#pragma once

#include <span>

namespace heddle::cli {

/// Runs the command line and returns the exit code. It overwrites secrets in `argv`.
int run_program(std::span<char*> argv);

}  // namespace heddle::cli
