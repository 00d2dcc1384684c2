#pragma once

#include <concepts>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace heddle {

constexpr auto kNotFound = std::string_view::npos;

using Strings = std::vector<std::string>;

namespace detail {
inline void append(std::string& out, std::string_view part) {
  out += part;
}
inline void append(std::string& out, char part) {
  out += part;
}
void append(std::string& out, std::integral auto part) {
  out += std::to_string(part);
}
}  // namespace detail

/// Joins strings, characters and integers.
template <typename... Parts>
[[nodiscard]] std::string cat(const Parts&... parts) {
  std::string out;
  (detail::append(out, parts), ...);
  return out;
}

[[nodiscard]] constexpr bool is_digit(char c) {
  return c >= '0' && c <= '9';
}
[[nodiscard]] constexpr bool is_letter(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}
[[nodiscard]] constexpr bool is_alphanumeric(char c) {
  return is_digit(c) || is_letter(c);
}
[[nodiscard]] constexpr bool is_space(char c) {
  return c == ' ' || (c >= '\t' && c <= '\r');
}
[[nodiscard]] bool all_digits(std::string_view text);

/// Checks GitHub's rule for ids and property names: a letter or `_`, then also digits and `-`.
[[nodiscard]] bool is_identifier(std::string_view text);
/// Returns whether `name` is "owner/name", with two parts that are safe in a path and in a URL.
[[nodiscard]] bool is_repository_name(std::string_view name);

[[nodiscard]] inline bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}
/// Returns whether `line` starts like a marker that git leaves in a file after a merge conflict.
[[nodiscard]] bool is_conflict_marker(std::string_view line);

/// Returns whether `word` is one of the space-separated words of `list`.
[[nodiscard]] bool among(std::string_view word, std::string_view list);
[[nodiscard]] bool has(const Strings& list, std::string_view item);
[[nodiscard]] bool has_ignoring_case(const Strings& list, std::string_view item);

[[nodiscard]] std::string_view trim(std::string_view text);
[[nodiscard]] std::string_view first_line(std::string_view text);
[[nodiscard]] std::string_view without_prefix(std::string_view text, std::string_view prefix);

/// Splits at every `separator` and keeps empty pieces.
[[nodiscard]] Strings split(std::string_view text, char separator);
/// Splits at any of `separators`, trims the pieces and drops the empty ones.
[[nodiscard]] Strings words(std::string_view text, std::string_view separators = " ");
[[nodiscard]] std::string join(const Strings& parts, std::string_view separator = ", ");
[[nodiscard]] std::string replace_all(std::string_view text, std::string_view from,
                                      std::string_view to);

[[nodiscard]] std::string ascii_lower(std::string_view text);
[[nodiscard]] std::string ascii_upper(std::string_view text);
[[nodiscard]] bool equals_ignoring_case(std::string_view a, std::string_view b);

/// Returns `text` on one line with control characters spelled out, so it cannot steer a terminal.
[[nodiscard]] std::string printable(std::string_view text);
/// Returns `text` for use inside a message: printable, shortened and in double quotes.
[[nodiscard]] std::string quote(std::string_view text);
/// Quotes `text` as one word for a POSIX shell.
[[nodiscard]] std::string shell_quote(std::string_view text);
/// Returns the count with its noun, such as "1 job" or "2 jobs".
[[nodiscard]] std::string count_of(std::size_t count, std::string_view noun);

/// Returns the candidate that `typed` is a likely misspelling of, or an empty string.
[[nodiscard]] std::string closest(std::string_view typed, const Strings& candidates);
/// Returns `did you mean "x"?` for a near miss, else `label: a, b, c`; empty without candidates.
[[nodiscard]] std::string suggest(std::string_view typed, const Strings& candidates,
                                  std::string_view label = "allowed");

}  // namespace heddle
