#pragma once

#include <span>
#include <string>
#include <string_view>

#include "workflow/model/node.h"

namespace heddle::workflow {

struct PermissionScope {
  std::string_view name;
  /// The levels that the scope can have, from the lowest up, with spaces between.
  std::string_view levels;
};

[[nodiscard]] std::span<const PermissionScope> permission_scopes();

/// Returns what `requested` asks for beyond `allowed`, such as `actions: write (allowed: read)`;
/// empty if nothing.
[[nodiscard]] std::string excess_permissions(const Node& requested, const Node& allowed);

}  // namespace heddle::workflow
