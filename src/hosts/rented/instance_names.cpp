#include "hosts/rented/instance_names.h"

#include <algorithm>

#include "support/base/digest.h"

namespace heddle::hosts {
namespace {

constexpr std::string_view kNamePrefix = "heddle-";
constexpr std::size_t kNameDigits = 12;

}  // namespace

std::string new_instance_name() {
  return cat(kNamePrefix, random_token().substr(0, kNameDigits));
}

Strings instance_names_in(std::string_view text) {
  Strings names;
  for (auto at = text.find(kNamePrefix); at != std::string_view::npos;
       at = text.find(kNamePrefix, at + 1)) {
    const auto rest = text.substr(at + kNamePrefix.size());
    if (std::min(rest.find_first_not_of("0123456789abcdef"), rest.size()) == kNameDigits)
      names.emplace_back(text.substr(at, kNamePrefix.size() + kNameDigits));
  }
  return names;
}

}  // namespace heddle::hosts
