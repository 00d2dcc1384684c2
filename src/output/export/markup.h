#pragma once

#include <concepts>
#include <cstddef>
#include <initializer_list>
#include <string>
#include <string_view>

namespace heddle::output {

/// Returns `text` as UTF-8 that XML and JSON can hold: without escape sequences and control
/// characters other than tabs and line feeds, and with U+FFFD for each invalid byte.
[[nodiscard]] std::string valid_text(std::string_view text);

/// Returns `valid_text(text)`, cut to about `bytes` with an ellipsis.
[[nodiscard]] std::string brief(std::string_view text, std::size_t bytes = 300);

/// A piece of HTML or XML. Text is escaped when it is converted to `Markup`, both for content and
/// for an attribute in double quotes, so only a pattern and `trusted` can make a tag.
class Markup {
 public:
  Markup() = default;
  Markup(std::string_view text);
  Markup(const std::string& text) : Markup(std::string_view(text)) {}
  Markup(const char* text) : Markup(std::string_view(text)) {}
  Markup(std::integral auto number) : source_(std::to_string(number)) {}
  /// Writes `number` with at most three decimals.
  Markup(double number);

  [[nodiscard]] static Markup trusted(std::string_view source);

  /// Appends `pattern` with each `{}` replaced by the next of `parts`.
  template <typename... Parts>
  void add(const char* pattern, const Parts&... parts) {
    add_filled(pattern, {Markup(parts)...});
  }
  void operator+=(const Markup& more) { source_ += more.source_; }

  [[nodiscard]] bool empty() const { return source_.empty(); }
  [[nodiscard]] const std::string& source() const { return source_; }

 private:
  void add_filled(std::string_view pattern, std::initializer_list<Markup> parts);

  std::string source_;
};

template <typename... Parts>
[[nodiscard]] Markup fill(const char* pattern, const Parts&... parts) {
  Markup filled;
  filled.add(pattern, parts...);
  return filled;
}

/// Returns `fill(pattern, part)`, or empty markup if `part` is empty.
[[nodiscard]] Markup fill_if(const char* pattern, const Markup& part);

}  // namespace heddle::output
