#pragma once

#include <bitset>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "support/base/text.h"

namespace heddle::workflow {

/// A pattern of a branch, tag or path filter. These are not globs: `?` and `+` repeat what stands
/// before them. Matching takes time in proportion to pattern times text, whatever the pattern.
class FilterPattern {
 public:
  /// Throws `Error` if the pattern is malformed.
  explicit FilterPattern(std::string_view text);

  [[nodiscard]] const std::string& text() const { return text_; }
  /// Returns whether the pattern starts with `!`, which `matches` ignores.
  [[nodiscard]] bool negated() const { return text_.starts_with('!'); }
  [[nodiscard]] bool matches(std::string_view name) const;

 private:
  struct Item {
    std::bitset<256> bytes;
    bool repeats = false;
    /// How many items, from this one on, may be left out together.
    std::uint8_t optional_span = 0;
  };

  void add_stars(std::string_view& rest, bool starts_segment);
  void add_class(std::string_view& rest);

  std::string text_;
  std::vector<Item> items_;
};

/// The patterns of one filter, of which the last to match decides.
class Filter {
 public:
  explicit Filter(const Strings& patterns) : patterns_(patterns.begin(), patterns.end()) {}

  /// Returns the last pattern that matches `name`, or null if none does.
  [[nodiscard]] const FilterPattern* decider(std::string_view name) const;
  [[nodiscard]] bool selects(std::string_view name) const;

 private:
  std::vector<FilterPattern> patterns_;
};

}  // namespace heddle::workflow
