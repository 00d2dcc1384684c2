#pragma once

#include <string>

#include "base/environment.h"
#include "base/text.h"

namespace heddle {

/// The variable that lets git read objects from one more folder; none for an empty `folder`.
[[nodiscard]] inline StringMap with_alternate_objects(const std::string& folder) {
  if (folder.empty()) return {};
  // git splits the value at colons, except inside double quotes.
  return {{"GIT_ALTERNATE_OBJECT_DIRECTORIES",
           cat('"', replace_all(replace_all(folder, "\\", "\\\\"), "\"", "\\\""), '"')}};
}

}  // namespace heddle
