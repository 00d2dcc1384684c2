#include <algorithm>
#include <charconv>
#include <cmath>

#include "support/base/unicode.h"
#include "support/os/files.h"
#include "workflow/expr/json.h"

namespace heddle::expr {
namespace {

constexpr int kMaxDepth = 256;
constexpr std::size_t kMaxFileSize = 25 * kMebibyte;  // GitHub's limit for a webhook payload

bool is_high_surrogate(char32_t unit) {
  return (unit & 0xFC00U) == 0xD800;
}

bool is_low_surrogate(char32_t unit) {
  return (unit & 0xFC00U) == 0xDC00;
}

/// Returns whether `word` is a number by the grammar of RFC 8259.
bool is_standard_number(std::string_view word) {
  const auto skip_one_of = [&](std::string_view characters) {
    const bool is_there = !word.empty() && contains(characters, word.substr(0, 1));
    if (is_there) word.remove_prefix(1);
    return is_there;
  };
  const auto skip_digits = [&] {
    const auto count = std::min(word.find_first_not_of("0123456789"), word.size());
    word.remove_prefix(count);
    return count > 0;
  };
  skip_one_of("-");
  if (!skip_one_of("0") && !skip_digits()) return false;
  if (skip_one_of(".") && !skip_digits()) return false;
  if (!skip_one_of("eE")) return word.empty();
  skip_one_of("+-");
  return skip_digits() && word.empty();
}

class JsonReader {
 public:
  JsonReader(std::string_view text, JsonDialect dialect) : text_(text), dialect_(dialect) {}

  Value document() {
    Value result = value(0);
    if (skip_space(); at_ < text_.size()) fail("expected the end of the JSON text");
    return result;
  }

 private:
  [[nodiscard]] bool lenient() const { return dialect_ != JsonDialect::standard; }
  [[nodiscard]] char peek() const { return at_ < text_.size() ? text_[at_] : '\0'; }
  [[nodiscard]] bool at_quote() const { return peek() == '"' || (lenient() && peek() == '\''); }

  [[noreturn]] void fail(const std::string& message) const {
    const auto before = text_.substr(0, at_);
    const auto line = before.substr(before.rfind('\n') + 1);
    auto explained = at_ >= text_.size() ? cat(message, ", but the text ends") : message;
    if (is_conflict_marker(text_.substr(at_)))
      explained = "this is a merge conflict marker; resolve the conflict";
    throw JsonError(explained, static_cast<int>(std::ranges::count(before, '\n')) + 1,
                    static_cast<int>(character_count(line)) + 1);
  }

  void skip_space() {
    while (true) {
      while (is_space(peek()) && (lenient() || (peek() != '\v' && peek() != '\f'))) ++at_;
      if (peek() != '/') return;
      const auto opener = text_.substr(at_, 2);
      if (!lenient() || (opener != "//" && opener != "/*")) return;
      const std::string_view closer = opener == "//" ? "\n" : "*/";
      const auto end = text_.find(closer, at_ + 2);
      at_ = end == std::string_view::npos ? text_.size() : end + closer.size();
    }
  }

  bool take(char wanted) {
    skip_space();
    if (peek() != wanted) return false;
    ++at_;
    return true;
  }

  /// Reads items up to and including `closer`.
  void items(char closer, const auto& read_item) {
    if (take(closer)) return;
    while (true) {
      read_item();
      if (take(closer)) return;
      if (!take(',')) fail(cat("expected \",\" or \"", closer, '"'));
      if (lenient() && take(closer)) return;
    }
  }

  Value value(int depth) {
    if (depth > kMaxDepth) fail(cat("the JSON is nested more than ", kMaxDepth, " deep"));
    if (take('[')) {
      Array array;
      items(']', [&] { array.push_back(value(depth + 1)); });
      return array;
    }
    if (take('{')) {
      Object object;
      items('}', [&] { property(object, depth); });
      return object;
    }
    return at_quote() ? Value(string()) : literal();
  }

  void property(Object& object, int depth) {
    skip_space();
    const auto start = at_;
    const auto name = key();
    if (!take(':')) fail("expected \":\" after the key");
    if (dialect_ == JsonDialect::github) {
      object.set(name, value(depth + 1));
    } else if (!object.set_exactly(name, value(depth + 1)) && !lenient()) {
      at_ = start;
      fail(cat("the key ", quote(name), " is a duplicate; remove or rename one"));
    }
  }

  std::string key() {
    skip_space();
    if (at_quote()) return string();
    const auto name = lenient() ? bare_word() : "";
    if (name.empty()) fail("expected a key in double quotes");
    return std::string(name);
  }

  std::string_view bare_word() {
    const auto start = at_;
    while (is_alphanumeric(peek()) || (peek() != '\0' && contains("+-._$", text_.substr(at_, 1))))
      ++at_;
    return text_.substr(start, at_ - start);
  }

  Value literal() {
    const auto word = bare_word();
    if (word == "null") return {};
    if (word == "true" || word == "false") return word == "true";
    const double number = parse_number(word);
    if (word.empty() || (std::isnan(number) && word != "NaN") ||
        (!lenient() && !is_standard_number(word))) {
      at_ -= word.size();
      fail("expected a JSON value");
    }
    return number;
  }

  char32_t code_unit() {
    const auto digits = text_.substr(at_, 4);
    unsigned code = 0;
    if (std::from_chars(digits.begin(), digits.end(), code, 16).ptr - digits.begin() != 4) {
      fail("expected four hexadecimal digits after \\u");
    }
    at_ += 4;
    return code;
  }

  void escape(std::string& out) {
    constexpr std::string_view kLetters = "\"\\/bfnrt'";
    constexpr std::string_view kMeanings = "\"\\/\b\f\n\r\t'";
    if (const auto known = kLetters.find(peek());
        known != kNotFound && (lenient() || peek() != '\'')) {
      out += kMeanings[known];
      ++at_;
      return;
    }
    if (peek() != 'u') fail("unknown escape in a string; write a backslash as \\\\");
    ++at_;
    append_utf8(out, code_point());
  }

  /// Reads what follows "\u", and a second escape if the two are a surrogate pair.
  char32_t code_point() {
    const char32_t first = code_unit();
    if (is_high_surrogate(first) && text_.substr(at_, 2) == "\\u") {
      const auto after_first = at_;
      at_ += 2;
      if (const char32_t second = code_unit(); is_low_surrogate(second))
        return 0x10000 + ((first & 0x3FFU) << 10U) + (second & 0x3FFU);
      at_ = after_first;
    }
    return is_high_surrogate(first) || is_low_surrogate(first) ? kReplacementCharacter : first;
  }

  std::string string() {
    const char closer = text_[at_++];
    const unsigned char lowest = lenient() ? 0 : ' ';
    std::string out;
    while (true) {
      const auto start = at_;
      while (at_ < text_.size() && text_[at_] != closer && text_[at_] != '\\' &&
             static_cast<unsigned char>(text_[at_]) >= lowest)
        ++at_;
      out += text_.substr(start, at_ - start);
      if (at_ == text_.size() || peek() == '\n') fail("expected the string's closing quote");
      if (peek() != closer && peek() != '\\')
        fail("a string has a control character; write it as an escape, such as \\t");
      if (text_[at_++] == closer) return out;
      escape(out);
    }
  }

  std::string_view text_;
  JsonDialect dialect_;
  std::size_t at_ = 0;
};

Value parse_object_file(std::string_view text, std::string_view shown_as) {
  try {
    Value value = parse_json(text, JsonDialect::standard);
    if (value.is_object()) return value;
    throw JsonError(cat("expected a JSON object, found ", value.describe_kind()), 1, 1);
  } catch (const JsonError& error) {
    throw InvalidInput(cat(shown_as, ':', error.line, ':', error.column, ": ", error.what()));
  }
}

}  // namespace

Value parse_json(std::string_view text, JsonDialect dialect) {
  return JsonReader(text, dialect).document();
}

Value read_json_object(const std::string& path, std::string_view shown_as) {
  return parse_object_file(read_text_file(path, kMaxFileSize), shown_as);
}

Value read_json_context(const std::string& path) {
  const auto text = read_text_file(path, kMaxFileSize);
  static_cast<void>(parse_object_file(text, path));  // This reports what the standard forbids.
  return parse_json(text, JsonDialect::github);
}

}  // namespace heddle::expr
