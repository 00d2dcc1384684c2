#pragma once

#include <algorithm>
#include <string_view>

namespace heddle::detail {

/// Calls `field` with each member and its name, which it takes from a list such as "a, b, c".
template <typename Field>
struct NamedMembers {
  std::string_view names;
  Field& field;

  void operator()(auto&... members) { (field(take_name(), members), ...); }

  std::string_view take_name() {
    const auto name = names.substr(0, names.find(','));
    names.remove_prefix(std::min(names.find_first_not_of(", ", name.size()), names.size()));
    return name;
  }
};

}  // namespace heddle::detail

/// Lists the members of a struct for protocol/codec.h, under their names in C++.
///
/// Use this only for what passes between live processes of one build. A struct that is stored or
/// printed as JSON, even as part of another, spells its names out in a `fields` function of its
/// own, so that renaming a member cannot change a format.
#define HEDDLE_FIELDS(...)                                                                   \
  void with_members(auto&& use) {                                                            \
    use(__VA_ARGS__);                                                                        \
  }                                                                                          \
  void with_members(auto&& use) const {                                                      \
    use(__VA_ARGS__);                                                                        \
  }                                                                                          \
  static void fields(auto& self, auto&& field) {                                             \
    self.with_members(::heddle::detail::NamedMembers<decltype(field)>{#__VA_ARGS__, field}); \
  }

/// The same as `HEDDLE_FIELDS`, for a struct that is sent as a frame of that `type`.
#define HEDDLE_MESSAGE(type, ...)                 \
  static constexpr std::string_view kType = type; \
  HEDDLE_FIELDS(__VA_ARGS__)
