#pragma once

#include <string>

#include "job/actions/common/builtin.h"

// The `cache` input of `actions/setup-python`.
namespace heddle::actions {

/// Returns whether the entry for exactly these dependencies was found.
bool restore_pip_cache(const Invocation& step, const std::string& python_version);
/// Does nothing unless `restore_pip_cache` has missed.
void save_pip_cache(const Invocation& step);

}  // namespace heddle::actions
