#pragma once

#include <string>
#include <string_view>

namespace heddle::git {

[[nodiscard]] bool is_commit_id(std::string_view text);
/// Returns whether git takes `name` as a name, and never as an option or a revision with operators.
[[nodiscard]] bool is_ref_name(std::string_view name);
/// Returns the branch that HEAD stands for in the output of `git ls-remote --symref`, without
/// "refs/heads/". Returns an empty string if the output names none.
[[nodiscard]] std::string default_branch_in(std::string_view listing);

}  // namespace heddle::git
