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

class JsonReader {
 public:
  JsonReader(std::string_view text, JsonDialect dialect) : text_(text), dialect_(dialect) {}

  Value document() {
    Value result = value(0);
    if (skip_space(); at_ < text_.size()) fail("expected the end of the JSON text");
    return result;
  }

 private:
  [[nodiscard]] bool lenient() const { return dialect_ == JsonDialect::lenient; }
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
      while (is_space(peek())) ++at_;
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
      items('}', [&] {
        skip_space();
        const auto start = at_;
        const auto name = key();
        if (!lenient() && object.find(name) != nullptr && has(object.keys(), name)) {
          at_ = start;
          fail(cat("the key ", quote(name), " is a duplicate; remove or rename one"));
        }
        if (!take(':')) fail("expected \":\" after the key");
        object.set(name, value(depth + 1));
      });
      return object;
    }
    return at_quote() ? Value(string()) : literal();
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
    const bool standard = word.find_first_not_of("0123456789.eE+-") == std::string_view::npos;
    if (word.empty() || (std::isnan(number) && word != "NaN") || (!standard && !lenient())) {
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
    if (const auto known = kLetters.find(peek()); known != std::string_view::npos) {
      out += kMeanings[known];
      ++at_;
      return;
    }
    if (peek() != 'u') fail("unknown escape in a string; write a backslash as \\\\");
    ++at_;
    char32_t code = code_unit();
    if ((code & 0xFC00U) == 0xD800 && text_.substr(at_, 2) == "\\u") {
      at_ += 2;
      code = 0x10000 + ((code & 0x3FFU) << 10U) + (code_unit() & 0x3FFU);
    }
    append_utf8(out, code);
  }

  std::string string() {
    const char closer = text_[at_++];
    const char forbidden = lenient() ? closer : '\n';
    std::string out;
    while (true) {
      const auto start = at_;
      while (at_ < text_.size() && text_[at_] != closer && text_[at_] != '\\' &&
             text_[at_] != forbidden)
        ++at_;
      out += text_.substr(start, at_ - start);
      if (peek() != closer && peek() != '\\') fail("expected the string's closing quote");
      if (text_[at_++] == closer) return out;
      escape(out);
    }
  }

  std::string_view text_;
  JsonDialect dialect_;
  std::size_t at_ = 0;
};

}  // namespace

Value parse_json(std::string_view text, JsonDialect dialect) {
  return JsonReader(text, dialect).document();
}

Value read_json_object(const std::string& path, std::string_view shown_as) {
  const auto text = read_text_file(path, kMaxFileSize);
  try {
    Value value = parse_json(text, JsonDialect::standard);
    if (value.is_object()) return value;
    throw JsonError(cat("expected a JSON object, found ", value.describe_kind()), 1, 1);
  } catch (const JsonError& error) {
    throw InvalidInput(cat(shown_as, ':', error.line, ':', error.column, ": ", error.what()));
  }
}

}  // namespace heddle::expr
