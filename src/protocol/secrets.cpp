#include "protocol/secrets.h"

#include <algorithm>
#include <mutex>

#include "protocol/masker.h"
#include "protocol/secret_forms.h"
#include "support/base/escapes.h"

namespace heddle::protocol {
namespace {

constexpr std::size_t kStartSize = 4;

/// A secret can also stand inside what a reduction leaves out, as in the address of a terminal's
/// link. So `text` is searched with each reduction that changes it.
std::vector<Reduction> reductions_for(std::string_view text) {
  std::vector<Reduction> reductions = {{.spaces = true}};
  const bool escapes = has_controls(text);
  if (escapes) reductions.push_back({.escapes = true, .spaces = true});
  if (has_margins(text)) reductions.push_back({escapes, true, true});
  return reductions;
}

void find_all(const auto& search, std::string_view text, std::vector<TextRange>& found) {
  search.find(text, [&](std::size_t begin, std::size_t end, std::size_t /*tag*/) {
    found.push_back({begin, end});
  });
}

std::vector<TextRange> joined(std::vector<TextRange> ranges) {
  std::ranges::sort(ranges, {}, &TextRange::begin);
  std::vector<TextRange> apart;
  for (const auto& range : ranges) {
    if (apart.empty() || range.begin > apart.back().end) apart.push_back(range);
    apart.back().end = std::max(apart.back().end, range.end);
  }
  return apart;
}

/// Every byte of a log passes here, and single dots are too common for `find` to be fast.
std::size_t find_ellipsis(std::string_view text, std::size_t from) {
  constexpr std::size_t kBlock = 64;
  for (; from + kBlock + 2 <= text.size(); from += kBlock) {
    const auto block = text.substr(from, kBlock + 2);
    unsigned char pairs = 0;
    for (std::size_t at = 0; at < kBlock; ++at)  // without branches, so that it is vectorized
      pairs |= static_cast<unsigned char>(((block[at] ^ '.') | (block[at + 1] ^ '.')) == 0);
    if (const auto at = pairs == 0 ? kNotFound : block.find("..."); at != kNotFound)
      return from + at;
  }
  return text.find("...", from);
}

std::mutex& mutex_of_additions() {
  static std::mutex mutex;
  return mutex;
}

}  // namespace

bool Secrets::add(std::string_view secret) {
  const std::scoped_lock lock(mutex_of_additions());
  if (trim(secret).empty()) return false;
  const auto [stored, is_new] = known_.emplace(secret);
  if (!is_new) return false;
  values_.emplace_back(*stored);
  for (auto& form : secret_forms(secret)) add_form(std::move(form));
  return true;
}

void Secrets::add_form(std::string form) {
  const auto [reduced, is_new] = reduced_forms_.insert(reduce(form, {.spaces = true}));
  longest_ = std::max(longest_, reduced->size());
  starts_.insert(std::string_view(*reduced).substr(0, kStartSize));
  if (reduced->size() >= kShortestWrapped) {
    if (!is_new) return;
    long_texts_.add(*reduced);
    ends_.emplace(std::string_view(*reduced).substr(reduced->size() - kShortestPiece), *reduced);
  } else if (const auto [stored, is_first] = short_forms_.insert(std::move(form)); is_first) {
    short_texts_.add(*stored);
  }
}

std::vector<TextRange> Secrets::find(std::string_view text) const {
  std::vector<TextRange> found;
  if (values_.empty()) return found;
  const auto search = [&](const FormSearch& search, Reduction reduction) {
    std::vector<TextRange> ranges;
    find_all(search, reduce(text, reduction), ranges);
    restore_ranges(text, reduction, ranges);
    found.insert(found.end(), ranges.begin(), ranges.end());
  };
  find_all(short_texts_, text, found);
  if (!short_forms_.empty() && has_controls(text)) search(short_texts_, {.escapes = true});
  if (longest_ >= kShortestWrapped) {
    for (const auto reduction : reductions_for(text)) search(long_texts_, reduction);
  }
  return joined(std::move(found));
}

std::size_t Secrets::prefix_length(std::string_view reduced) const {
  for (auto length = std::min(reduced.size(), longest_); length > 0; --length) {
    const auto end = reduced.substr(reduced.size() - length);
    if (length >= kStartSize && !starts_.contains(end.substr(0, kStartSize))) continue;
    const auto longer = reduced_forms_.upper_bound(end);
    if (longer != reduced_forms_.end() && longer->starts_with(end)) return length;
  }
  return 0;
}

Secrets::Prefix Secrets::prefix_at_end(std::string_view text) const {
  constexpr std::size_t kLine = 256;
  std::size_t from = 0;
  for (auto size = (2 * longest_) + kLine; size < text.size() && from == 0; size *= 4) {
    // A margin is only recognized at the start of its line.
    const auto start = text.size() - size;
    const auto line = start + (text.substr(start, kLine).find('\n') + 1);
    if (reduce(text.substr(line), {true, true, true}).size() >= longest_) from = line;
  }
  const auto tail = text.substr(from);
  Prefix earliest;
  for (const auto reduction : reductions_for(tail)) {
    const auto reduced = reduce(tail, reduction);
    const auto length = prefix_length(reduced);
    if (length == 0) continue;
    std::vector<TextRange> ranges = {{reduced.size() - length, reduced.size()}};
    restore_ranges(tail, reduction, ranges);
    if (earliest.length == 0 || from + ranges[0].begin < earliest.range.begin)
      earliest = {{from + ranges[0].begin, from + ranges[0].end}, length};
  }
  return earliest;
}

std::size_t Secrets::suffix_length(std::string_view reduced) const {
  for (auto length = std::min(reduced.size(), longest_); length >= kShortestPiece; --length) {
    const auto piece = reduced.substr(0, length);
    const auto [first, last] = ends_.equal_range(piece.substr(length - kShortestPiece));
    if (std::any_of(first, last, [&](const auto& end) { return end.second.ends_with(piece); }))
      return length;
  }
  return 0;
}

void Secrets::find_piece(std::string_view text, TextRange part, bool is_before_ellipsis,
                         std::vector<TextRange>& found) const {
  if (part.end - part.begin < kShortestPiece) return;
  constexpr Reduction kReduction{.escapes = true, .spaces = true};
  const auto written = text.substr(part.begin, part.end - part.begin);
  const auto reduced = reduce(written, kReduction);
  const auto length = is_before_ellipsis ? prefix_length(reduced) : suffix_length(reduced);
  if (length < kShortestPiece) return;
  const auto begin = is_before_ellipsis ? reduced.size() - length : 0;
  std::vector<TextRange> ranges = {{begin, begin + length}};
  restore_ranges(written, kReduction, ranges);
  found.push_back({part.begin + ranges[0].begin, part.begin + ranges[0].end});
}

std::vector<TextRange> Secrets::find_with_pieces(std::string_view text) const {
  auto found = find(text);
  if (ends_.empty()) return found;
  std::size_t after = 0;
  for (auto dots = find_ellipsis(text, 0); dots != kNotFound;) {
    const auto line = after + (text.substr(after, dots - after).rfind('\n') + 1);
    find_piece(text, {line, dots}, true, found);
    after = std::min(text.find_first_not_of('.', dots), text.size());
    dots = find_ellipsis(text, after);
    const auto rest = text.substr(after, dots - after);
    find_piece(text, {after, after + std::min(rest.find('\n'), rest.size())}, false, found);
  }
  return joined(std::move(found));
}

std::string Secrets::mask(std::string_view text) const {
  return values_.empty() ? std::string(text) : hide_ranges(text, find_with_pieces(text));
}

std::string Secrets::mask_from_any_thread(std::string_view text) const {
  const std::scoped_lock lock(mutex_of_additions());
  return mask(text);
}

}  // namespace heddle::protocol
