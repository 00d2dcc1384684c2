#pragma once

#include <optional>
#include <string>

#include "job/actions/common/builtin.h"

// What `@actions/cache` does, for the built-in actions. `paths` are patterns as `actions/cache`
// takes them, and are part of an entry's version.
namespace heddle::actions {

/// Returns the key of the entry that was restored, or with `lookup_only` would be.
[[nodiscard]] std::optional<std::string> restore_paths(const Invocation& step, const Strings& paths,
                                                       const Strings& keys,
                                                       bool lookup_only = false);
/// Says in the log what it did. False if nothing was saved. Throws `Error` if the disk is full.
bool save_paths(const Invocation& step, const Strings& paths, const std::string& key);

}  // namespace heddle::actions
