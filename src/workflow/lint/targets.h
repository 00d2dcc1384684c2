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
  /// The repository that its `./` paths start from.
  std::string root;
};

/// The files that absolute `paths` stand for. A repository stands for its workflows, actions and
/// settings; any other folder for the YAML files in it and the actions below it. A file's name
/// tells its kind. Throws `InvalidInput` for a path that stands for nothing.
[[nodiscard]] std::vector<Target> find_targets(const Strings& paths,
                                               const std::string& current_root);

}  // namespace heddle::lint
