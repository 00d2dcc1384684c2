#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "support/base/text.h"

namespace heddle::lint {

/// A file to check.
struct Target {
  enum class Kind : std::uint8_t { workflow, action, repository_settings, machine_settings };

  Kind kind;
  std::string path;
  /// The root of the repository, against which the file's `./` paths are resolved.
  std::string root;
};

/// Expands absolute `paths` into the files to check. A repository expands to its workflows, actions
/// and settings. Any other folder expands to the YAML files in it and the actions below it. A
/// file's name determines its kind. Throws `InvalidInput` for a path that yields no file.
[[nodiscard]] std::vector<Target> find_targets(const Strings& paths,
                                               const std::string& current_root);

}  // namespace heddle::lint
