#include "protocol/secret_search_text.h"

#ifdef __x86_64__
#include <tmmintrin.h>
#endif

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>

#include "support/base/escapes.h"
#include "support/base/text.h"

namespace heddle::protocol {
namespace {

bool is_hex_digit(char c) {
  return is_digit(c) || (c >= 'a' && c <= 'f') || (c >= 'A' && c <= 'F');
}

bool is_above_space(char c) {
  return static_cast<unsigned char>(c) > ' ';
}

std::size_t count_leading(std::string_view text, bool (*counts)(char)) {
  constexpr std::size_t kMost = 17;
  std::size_t count = 0;
  while (count < std::min(text.size(), kMost) && counts(text[count])) ++count;
  return count;
}

/// Returns `line` without CTest's "12: " or BuildKit's "#5 0.123 ".
std::string_view without_label(std::string_view line) {
  constexpr std::size_t kMostTestDigits = 5;
  if (line.starts_with('#')) {
    const auto step = 1 + count_leading(line.substr(1), is_digit);
    if (step == 1 || !line.substr(step).starts_with(' ')) return line;
    const auto rest = line.substr(step + 1);
    return rest.substr(count_leading(rest, [](char c) { return is_digit(c) || c == '.'; }));
  }
  const auto digits = count_leading(line, is_digit);
  const bool is_label =
      digits > 0 && digits <= kMostTestDigits && line.substr(digits).starts_with(": ");
  return is_label ? line.substr(digits + 2) : line;
}

/// Returns the part of `line` between its margins. xxd, hexdump and od start a line with an offset.
std::string_view between_margins(std::string_view line) {
  constexpr std::size_t kLeastOffsetDigits = 6;
  line = without_label(line);
  const auto digits = count_leading(line, is_hex_digit);
  if (digits < kLeastOffsetDigits) return line;
  const auto rest = line.substr(digits);
  if (rest.starts_with(": ")) return rest.substr(1, rest.find("  ") - 1);
  if (!rest.starts_with(' ')) return line;
  if (rest.ends_with('|')) return rest.substr(0, rest.find("  |"));
  return rest.ends_with('<') ? rest.substr(0, rest.find("  >")) : rest;
}

/// Returns the position of the first byte from `at` on that is not printable ASCII.
std::size_t skip_printable(std::string_view text, std::size_t at) {
  constexpr std::uint64_t kOnes = 0x0101010101010101;
  for (std::uint64_t word = 0; at + sizeof word <= text.size(); at += sizeof word) {
    std::memcpy(&word, &text[at], sizeof word);
    // One of these sets the high bit of a byte that is below the space, or is DEL or above.
    if (((word | (word - (kOnes * ' ')) | (word + kOnes)) & (kOnes << 7U)) != 0) break;
  }
  while (at < text.size() && text[at] >= ' ' && text[at] <= '~') ++at;
  return at;
}

#ifdef __x86_64__
/// Does the work of `copy_without_spaces` eight bytes at a time, and leaves the rest in `text`.
[[gnu::target("ssse3")]] char* copy_words_without_spaces(std::string_view& text, char* out) {
  struct Shuffle {
    std::array<char, 8> sources;
    std::size_t count;
  };
  // The table's index has a bit for each of the eight bytes, which is set if that byte is dropped.
  static constexpr auto kShuffles = [] {
    std::array<Shuffle, 256> shuffles{};
    for (unsigned dropped = 0; dropped < shuffles.size(); ++dropped) {
      auto& [sources, count] = shuffles[dropped];
      for (unsigned at = 0; at < sources.size(); ++at) {
        if (((dropped >> at) & 1U) == 0) sources[count++] = static_cast<char>(at);
      }
    }
    return shuffles;
  }();
  auto rest = text;
  for (; rest.size() >= 8; rest.remove_prefix(8)) {
    const auto word = _mm_loadu_si64(rest.data());
    const auto is_dropped = _mm_cmpeq_epi8(_mm_min_epu8(word, _mm_set1_epi8(' ')), word);
    const auto& shuffle = kShuffles[static_cast<unsigned>(_mm_movemask_epi8(is_dropped)) & 0xFFU];
    _mm_storeu_si64(out, _mm_shuffle_epi8(word, _mm_loadu_si64(shuffle.sources.data())));
    out += shuffle.count;
  }
  text = rest;
  return out;
}
#endif

/// Every byte of a log passes here. `out` has room for all of `text`. Returns the copy's end.
char* copy_without_spaces(std::string_view text, char* out) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("ssse3")) out = copy_words_without_spaces(text, out);
#endif
  for (const char c : text) {
    *out = c;
    out += is_above_space(c) ? 1 : 0;
  }
  return out;
}

void for_each_piece_between_escapes(std::string_view text, const auto& take) {
  std::size_t begin = 0;
  for (auto at = skip_printable(text, 0); at < text.size(); at = skip_printable(text, at)) {
    const auto length = text[at] == '\n' ? 0 : hidden_length(text.substr(at));
    if (length == 0) {
      ++at;
      continue;
    }
    take(text.substr(begin, at - begin));
    begin = at += length;
  }
  take(text.substr(begin));
}

/// Gives `take` the pieces of `text` that remain, in order, and still with their spaces.
void for_each_piece(std::string_view text, Reduction reduction, const auto& take) {
  const auto take_part = [&](std::string_view part) {
    if (reduction.escapes) {
      for_each_piece_between_escapes(part, take);
    } else {
      take(part);
    }
  };
  while (reduction.margins && !text.empty()) {
    const auto line = text.substr(0, text.find('\n'));
    take_part(between_margins(line));
    take(text.substr(line.size(), 1));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
  }
  take_part(text);
}

}  // namespace

std::string reduce(std::string_view text, Reduction reduction) {
  std::string reduced(text.size(), '\0');
  char* end = reduced.data();
  for_each_piece(text, reduction, [&](std::string_view piece) {
    end = reduction.spaces ? copy_without_spaces(piece, end) : std::ranges::copy(piece, end).out;
  });
  reduced.resize(static_cast<std::size_t>(end - reduced.data()));
  return reduced;
}

void restore_ranges(std::string_view text, Reduction reduction, std::vector<TextRange>& ranges) {
  if (ranges.empty()) return;
  std::vector<std::size_t*> offsets;
  for (auto& range : ranges) {
    --range.end;  // its last byte has a place in `text`, while the byte after it may have none
    offsets.insert(offsets.end(), {&range.begin, &range.end});
  }
  std::ranges::sort(offsets, {}, [](const std::size_t* offset) { return *offset; });
  auto next = offsets.begin();
  std::size_t kept = 0;
  for_each_piece(text, reduction, [&](std::string_view piece) {
    for (const char& c : piece) {
      if (reduction.spaces && !is_above_space(c)) continue;
      for (; next != offsets.end() && **next == kept; ++next)
        **next = static_cast<std::size_t>(&c - text.data());
      ++kept;
    }
  });
  constexpr std::size_t kLongestDumpLine = 2048;
  for (auto& range : ranges) {
    ++range.end;
    if (!reduction.margins) continue;
    const auto from = range.end - std::min(range.end, kLongestDumpLine);
    const auto near = text.substr(from, 2 * kLongestDumpLine);
    const auto begin = near.rfind('\n', range.end - from - 1) + 1;
    const auto line = near.substr(begin, near.find('\n', begin) - begin);
    if (between_margins(line).end() != line.end())
      range.end = std::max(range.end, from + begin + line.size());
  }
}

bool has_margins(std::string_view text) {
  if (!contains(text, " ")) return false;  // every margin ends with a space
  while (!text.empty()) {
    const auto line = text.substr(0, text.find('\n'));
    const bool may_have = is_hex_digit(text[0]) || text[0] == '#';
    if (may_have && between_margins(line).size() != line.size()) return true;
    text.remove_prefix(std::min(line.size() + 1, text.size()));
  }
  return false;
}

}  // namespace heddle::protocol
