#include <array>
#include <charconv>
#include <cmath>

#include "support/base/digest.h"
#include "workflow/expr/json.h"

namespace heddle::expr {
namespace {

void append_escaped(std::string& out, std::string_view text) {
  constexpr std::string_view kSpecial = "\"\\\b\f\n\r\t";
  constexpr std::string_view kLetters = "\"\\bfnrt";
  for (const char c : text) {
    if (static_cast<unsigned char>(c) >= 0x20 && c != '"' && c != '\\') {
      out += c;
    } else if (const auto known = kSpecial.find(c); known != std::string_view::npos) {
      out.append("\\").push_back(kLetters[known]);
    } else {
      out.append("\\u00").append(to_hex({&c, 1}));
    }
  }
}

class JsonWriter {
 public:
  explicit JsonWriter(bool pretty) : pretty_(pretty) {}

  void write(const Value& value) {
    if (value.is_array()) {
      items('[', value.array(), ']', [&](const Value& item) { write(item); });
    } else if (value.is_object()) {
      items('{', value.object(), '}', [&](const Object::Entry& entry) {
        string(entry.first);
        out += pretty_ ? ": " : ":";
        write(entry.second);
      });
    } else if (value.is_string()) {
      string(value.string());
    } else if (value.is_number() && !pretty_ && std::isfinite(value.to_number())) {
      exact_number(value.to_number());
    } else {
      out += value.is_null() ? "null" : value.to_string();
    }
  }

  std::string out;

 private:
  void string(std::string_view text) {
    out += '"';
    append_escaped(out, text);
    out += '"';
  }

  void exact_number(double number) {
    std::array<char, 32> digits{};
    const bool whole = std::trunc(number) == number && std::abs(number) < 1e18;
    const auto end =
        whole ? std::to_chars(digits.begin(), digits.end(), static_cast<long long>(number))
              : std::to_chars(digits.begin(), digits.end(), number);
    out.append(digits.data(), end.ptr);
  }

  void new_line() {
    if (pretty_) out.append("\n").append(depth_ * 2, ' ');
  }

  void items(char opener, const auto& container, char closer, const auto& write_item) {
    out += opener;
    ++depth_;
    const char* separator = "";
    for (const auto& item : container) {
      out += std::exchange(separator, ",");
      new_line();
      write_item(item);
    }
    --depth_;
    if (!container.empty()) new_line();
    out += closer;
  }

  bool pretty_;
  std::size_t depth_ = 0;
};

std::string written(const Value& value, bool pretty) {
  JsonWriter writer(pretty);
  writer.write(value);
  return std::move(writer.out);
}

}  // namespace

std::string to_json(const Value& value) {
  return written(value, false);
}
std::string to_pretty_json(const Value& value) {
  return written(value, true);
}

std::string escape_json(std::string_view text) {
  std::string out;
  append_escaped(out, text);
  return out;
}

}  // namespace heddle::expr
