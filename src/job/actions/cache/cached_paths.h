#pragma once

#include <optional>
#include <string>

#include "job/actions/common/builtin.h"

// The equivalent of the `@actions/cache` package for the built-in actions. `paths` are patterns as
// `actions/cache` takes them, and are part of an entry's version.
namespace heddle::actions {

/// Restores the entry that best matches `keys`, and returns its key. With `lookup_only`, finds the
/// entry without restoring it.
[[nodiscard]] std::optional<std::string> restore_paths(const Invocation& step, const Strings& paths,
                                                       const Strings& keys,
                                                       bool lookup_only = false);
/// Saves `paths` under `key`, and logs the outcome. Returns false if nothing was saved. Throws
/// `Error` if the disk is full; any other failure is only a warning.
bool save_paths(const Invocation& step, const Strings& paths, const std::string& key);

}  // namespace heddle::actions
