#pragma once

#include <span>
#include <string_view>

namespace heddle::lint {

struct Rule {
  std::string_view name;
  std::string_view summary;
};

/// Every rule that a diagnostic can name. docs/guides/check.md lists the warnings.
[[nodiscard]] std::span<const Rule> all_rules();

}  // namespace heddle::lint
