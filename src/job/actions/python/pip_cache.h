#pragma once

#include <string>

#include "job/actions/common/builtin.h"

// The `cache` input of `actions/setup-python`.
namespace heddle::actions {

/// Restores pip's cache. Returns whether the entry for exactly these dependencies was found.
bool restore_pip_cache(const Invocation& step, const std::string& python_version);
/// Saves pip's cache, but only if `restore_pip_cache` ran and found no exact match.
void save_pip_cache(const Invocation& step);

}  // namespace heddle::actions
