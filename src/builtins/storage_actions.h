#pragma once

#include "builtins/builtin.h"

// The parts of the actions behind `find_storage_action`. Each returns its outputs.
namespace heddle::builtins {

/// Leaves in the state what `save_cache_unless_hit` needs.
StringMap restore_cache(const Invocation& step);
void save_cache_unless_hit(const Invocation& step);

StringMap upload_artifact(const Invocation& step);
StringMap merge_artifacts(const Invocation& step);
StringMap download_artifact(const Invocation& step);

}  // namespace heddle::builtins
