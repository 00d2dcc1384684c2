#pragma once

#include <string>
#include <string_view>

namespace heddle::actions {

/// Whether an artifact's name fits a `pattern` input, as minimatch decides it: `*`, `?`, `[]`,
/// `{a,b}`, groups such as `@(a|b)`, and a leading `!` for the opposite.
[[nodiscard]] bool name_matches(const std::string& name, std::string_view pattern);

}  // namespace heddle::actions
