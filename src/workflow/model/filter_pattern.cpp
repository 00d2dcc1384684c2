#include "workflow/model/filter_pattern.h"

#include <algorithm>
#include <utility>

#include "support/base/error.h"

namespace heddle::workflow {
namespace {

std::size_t code(char c) {
  return static_cast<unsigned char>(c);
}

}  // namespace

FilterPattern::FilterPattern(std::string_view text) : text_(text) {
  const auto body = without_prefix(text, "!");
  bool repeatable = false;
  for (auto rest = body; !rest.empty();) {
    const char c = rest[0];
    if (c == '*') {
      add_stars(rest, rest.size() == body.size() || body[body.size() - rest.size() - 1] == '/');
      repeatable = false;
      continue;
    }
    rest.remove_prefix(1);
    if (c == '?' || c == '+') {
      if (!std::exchange(repeatable, false)) {
        throw Error(cat('"', c, "\" repeats the character before it, and there is none; write \\",
                        c, " for the character itself"));
      }
      items_.back().repeats = c == '+';
      items_.back().optional_span = c == '?' ? 1 : 0;
      continue;
    }
    repeatable = true;
    if (c == '[') {
      add_class(rest);
    } else if (c == '\\' && !rest.empty()) {
      items_.emplace_back().bytes.set(code(rest[0]));
      rest.remove_prefix(1);
    } else {
      items_.emplace_back().bytes.set(code(c));
    }
  }
}

void FilterPattern::add_stars(std::string_view& rest, bool starts_segment) {
  const auto count = std::min(rest.find_first_not_of('*'), rest.size());
  rest.remove_prefix(count);
  Item stars{std::bitset<256>().set(), true, 1};
  if (count == 1) stars.bytes.reset(code('/'));
  if (count > 1 && starts_segment && rest.starts_with('/'))
    stars.optional_span = 2;  // `**/` may be no folder
  items_.push_back(stars);
}

void FilterPattern::add_class(std::string_view& rest) {
  const auto end = rest.find(']');
  if (end == std::string_view::npos || end == 0) {
    throw Error(
        "\"[\" must be followed by characters or ranges and \"]\"; write \\[ for the character "
        "itself");
  }
  auto& bytes = items_.emplace_back().bytes;
  for (std::size_t at = 0; at < end; ++at) {
    const auto first = code(rest[at]);
    if (at + 2 < end && rest[at + 1] == '-') at += 2;
    if (code(rest[at]) < first) throw Error("a range in \"[]\" runs backwards");
    for (auto byte = first; byte <= code(rest[at]); ++byte) bytes.set(byte);
  }
  rest.remove_prefix(end + 1);
}

bool FilterPattern::matches(std::string_view name) const {
  // State `i` means that the items before `i` have matched.
  std::vector<char> active(items_.size() + 1);
  std::vector<char> following(active.size());
  const auto skip_optional_items = [&] {
    for (std::size_t at = 0; at < items_.size(); ++at) {
      if (active[at] == 1) active[at + items_[at].optional_span] = 1;
    }
  };
  constexpr char kRepeating = 2;  // inside a repeat, which can no longer be left out
  active[0] = 1;
  for (const char c : name) {
    skip_optional_items();
    std::ranges::fill(following, 0);
    bool alive = false;
    for (std::size_t at = 0; at < items_.size(); ++at) {
      if (active[at] == 0 || !items_[at].bytes.test(code(c))) continue;
      if (items_[at].repeats && following[at] == 0) following[at] = kRepeating;
      following[at + 1] = 1;
      alive = true;
    }
    if (!alive) return false;
    active.swap(following);
  }
  skip_optional_items();
  return active.back() != 0;
}

const FilterPattern* Filter::decider(std::string_view name) const {
  const auto found = std::find_if(patterns_.rbegin(), patterns_.rend(),
                                  [&](const auto& each) { return each.matches(name); });
  return found == patterns_.rend() ? nullptr : &*found;
}

bool Filter::selects(std::string_view name) const {
  const auto* pattern = decider(name);
  return pattern != nullptr && !pattern->negated();
}

}  // namespace heddle::workflow
