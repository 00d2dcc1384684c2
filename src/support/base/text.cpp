#include "support/base/text.h"

#include <algorithm>

#include "support/base/unicode.h"

namespace heddle {
namespace {

char lower(char c) {
  return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
}
char upper(char c) {
  return c >= 'a' && c <= 'z' ? static_cast<char>(c - 'a' + 'A') : c;
}

/// Counts the edits between two words, where swapping neighbours counts as one.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::vector<std::size_t>> cost(a.size() + 1, std::vector<std::size_t>(b.size() + 1));
  for (std::size_t i = 0; i <= a.size(); ++i) {
    for (std::size_t j = 0; j <= b.size(); ++j) {
      if (i == 0 || j == 0) {
        cost[i][j] = i + j;
        continue;
      }
      cost[i][j] = std::min({cost[i - 1][j] + 1, cost[i][j - 1] + 1,
                             cost[i - 1][j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        cost[i][j] = std::min(cost[i][j], cost[i - 2][j - 2] + 1);
      }
    }
  }
  return cost[a.size()][b.size()];
}

}  // namespace

bool all_digits(std::string_view text) {
  return !text.empty() && std::ranges::all_of(text, is_digit);
}

bool is_identifier(std::string_view text) {
  return !text.empty() && (is_letter(text[0]) || text[0] == '_') &&
         std::ranges::all_of(text,
                             [](char c) { return is_alphanumeric(c) || c == '_' || c == '-'; });
}

bool is_repository_name(std::string_view name) {
  const auto parts = split(name, '/');
  return parts.size() == 2 && std::ranges::all_of(parts, [](const std::string& part) {
           return !part.empty() && part != "." && part != ".." &&
                  std::ranges::all_of(
                      part, [](char c) { return is_alphanumeric(c) || contains("-_.", {&c, 1}); });
         });
}

bool is_conflict_marker(std::string_view line) {
  return line.starts_with("<<<<<<<") || line.starts_with("=======") || line.starts_with(">>>>>>>");
}

bool among(std::string_view word, std::string_view list) {
  if (word.empty()) return false;
  for (auto at = list.find(word); at != std::string_view::npos; at = list.find(word, at + 1)) {
    const auto end = at + word.size();
    if ((at == 0 || list[at - 1] == ' ') && (end == list.size() || list[end] == ' ')) return true;
  }
  return false;
}

bool has(const Strings& list, std::string_view item) {
  return std::ranges::find(list, item) != list.end();
}

bool has_ignoring_case(const Strings& list, std::string_view item) {
  return std::ranges::any_of(list,
                             [&](const auto& each) { return equals_ignoring_case(each, item); });
}

std::string_view trim(std::string_view text) {
  while (!text.empty() && is_space(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_space(text.back())) text.remove_suffix(1);
  return text;
}

std::string_view first_line(std::string_view text) {
  return text.substr(0, text.find_first_of("\r\n"));
}

std::string_view without_prefix(std::string_view text, std::string_view prefix) {
  return text.starts_with(prefix) ? text.substr(prefix.size()) : text;
}

Strings split(std::string_view text, char separator) {
  Strings parts;
  while (true) {
    const auto end = text.find(separator);
    parts.emplace_back(text.substr(0, end));
    if (end == std::string_view::npos) return parts;
    text.remove_prefix(end + 1);
  }
}

Strings words(std::string_view text, std::string_view separators) {
  Strings parts;
  while (!text.empty()) {
    const auto end =
        std::min(separators.size() == 1 ? text.find(separators[0]) : text.find_first_of(separators),
                 text.size());
    if (const auto word = trim(text.substr(0, end)); !word.empty()) parts.emplace_back(word);
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return parts;
}

std::string join(const Strings& parts, std::string_view separator) {
  std::string out;
  for (const auto& part : parts) {
    if (&part != parts.data()) out += separator;
    out += part;
  }
  return out;
}

std::string replace_all(std::string_view text, std::string_view from, std::string_view to) {
  std::string out;
  for (auto at = text.find(from); at != std::string_view::npos; at = text.find(from)) {
    out.append(text.substr(0, at)).append(to);
    text.remove_prefix(at + from.size());
  }
  return out.append(text);
}

std::string ascii_lower(std::string_view text) {
  std::string out(text);
  std::ranges::transform(out, out.begin(), lower);
  return out;
}

std::string ascii_upper(std::string_view text) {
  std::string out(text);
  std::ranges::transform(out, out.begin(), upper);
  return out;
}

bool equals_ignoring_case(std::string_view a, std::string_view b) {
  return std::ranges::equal(a, b, [](char x, char y) { return lower(x) == lower(y); });
}

std::string printable(std::string_view text) {
  constexpr std::string_view kHex = "0123456789abcdef";
  std::string out;
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    if (c == '\n' || c == '\t') {
      out += c == '\n' ? "\\n" : "\\t";
    } else if (byte < 0x20 || byte == 0x7f) {
      out += cat("\\x", kHex[byte >> 4U], kHex[byte & 15U]);
    } else {
      out += c;
    }
  }
  return out;
}

std::string quote(std::string_view text) {
  std::size_t shown = 200;
  if (text.size() <= shown) return cat('"', printable(text), '"');
  while (shown > 0 && is_continuation(text[shown])) --shown;
  return cat('"', printable(text.substr(0, shown)), "...\"");
}

std::string shell_quote(std::string_view text) {
  const bool plain = !text.empty() && std::ranges::all_of(text, [](char c) {
    return is_alphanumeric(c) || contains("_-./:=@%+,", {&c, 1});
  });
  return plain ? std::string(text) : cat('\'', replace_all(text, "'", "'\\''"), '\'');
}

std::string count_of(std::size_t count, std::string_view noun) {
  return cat(count, ' ', noun, count == 1 ? "" : "s");
}

std::string closest(std::string_view typed, const Strings& candidates) {
  constexpr std::size_t kLongestCompared = 100;
  if (typed.size() > kLongestCompared) return {};
  std::size_t best = std::clamp<std::size_t>(typed.size() / 3, 1, 3) + 1;
  std::string found;
  for (const auto& candidate : candidates) {
    if (candidate.size() >= typed.size() + best) continue;
    const auto distance = edit_distance(ascii_lower(typed), ascii_lower(candidate));
    if (distance < best && distance < typed.size()) {
      best = distance;
      found = candidate;
    }
  }
  return found;
}

std::string suggest(std::string_view typed, const Strings& candidates, std::string_view label) {
  if (const auto near = closest(typed, candidates); !near.empty()) {
    return cat("did you mean ", quote(near), '?');
  }
  return candidates.empty() ? "" : cat(label, ": ", printable(join(candidates)));
}

}  // namespace heddle
