#include "support/git/names.h"

#include <algorithm>

#include "support/base/text.h"

namespace heddle::git {

bool is_commit_id(std::string_view text) {
  return (text.size() == 40 || text.size() == 64) &&
         text.find_first_not_of("0123456789abcdefABCDEF") == std::string_view::npos;
}

bool is_ref_name(std::string_view name) {
  return !name.empty() && name.size() <= 1024 && name[0] != '-' && !contains(name, "..") &&
         !contains(name, "@{") && std::ranges::none_of(name, [](char c) {
           return static_cast<unsigned char>(c) <= ' ' || contains("~^:?*[\\\x7f", {&c, 1});
         });
}

std::string default_branch_in(std::string_view listing) {
  constexpr std::string_view kBranches = "refs/heads/";
  for (const auto& line : words(listing, "\n")) {
    const auto parts = words(line, " \t");
    if (parts.size() == 3 && parts[2] == "HEAD" && parts[1].starts_with(kBranches))
      return parts[1].substr(kBranches.size());
  }
  return {};
}

}  // namespace heddle::git
