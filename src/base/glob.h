#pragma once

#include <string>

#include "base/text.h"

namespace heddle {

/// The files that `patterns` select, as absolute paths, under the rules of `@actions/glob`:
/// `*`, `?`, `[]` and `**`; a leading `!` takes matches away again; a folder stands for all that is
/// in it; relative patterns start at `base`. The order is that library's too, since it decides the
/// value of `hashFiles`: pattern by pattern, depth first, names in byte order.
[[nodiscard]] Strings glob_files(const Strings& patterns, const std::string& base,
                                 bool follow_links);

}  // namespace heddle
