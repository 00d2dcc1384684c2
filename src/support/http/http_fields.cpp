#include "support/http/http_fields.h"

#include <charconv>
#include <utility>

#include "support/base/error.h"
#include "support/base/escapes.h"
#include "support/base/text.h"

namespace heddle::http {

void HeaderCollector::add_to_name(std::string_view piece) {
  end_header();
  name_ += piece;
}

void HeaderCollector::add_to_value(std::string_view piece) {
  value_ += piece;
  has_value_ = true;
}

StringMap HeaderCollector::take() {
  end_header();
  return std::exchange(headers_, {});
}

void HeaderCollector::end_header() {
  if (!std::exchange(has_value_, false)) return;
  const auto name = ascii_lower(std::exchange(name_, {}));
  auto& joined = headers_[name];
  if (!joined.empty()) joined += name == "cookie" ? "; " : ", ";
  joined += trim(std::exchange(value_, {}));
}

std::string header_lines(const StringMap& headers) {
  std::string lines;
  for (const auto& [name, value] : headers) {
    if (!is_identifier(name) || contains(value, "\n") || has_controls(value))
      throw Error(cat("the header ", quote(name), " has a character that HTTP does not allow"));
    lines += cat(name, ": ", value, "\r\n");
  }
  return lines;
}

std::string percent_decoded(std::string_view text) {
  std::string out;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const auto digits = text.substr(at + 1, 2);
    unsigned char byte = 0;
    const bool is_escape =
        text[at] == '%' && digits.size() == 2 &&
        std::from_chars(digits.begin(), digits.end(), byte, 16).ptr == digits.end();
    out += is_escape ? static_cast<char>(byte) : text[at];
    if (is_escape) at += 2;
  }
  return out;
}

StringMap parse_form(std::string_view text) {
  StringMap fields;
  for (const auto& given : words(text, "&")) {
    const auto pair = replace_all(given, "+", " ");
    const auto equals = pair.find('=');
    fields[percent_decoded(pair.substr(0, equals))] =
        equals == std::string::npos ? "" : percent_decoded(pair.substr(equals + 1));
  }
  return fields;
}

Target Target::parse(std::string_view text) {
  const auto mark = text.find('?');
  return {std::string(text.substr(0, mark)),
          parse_form(mark == std::string_view::npos ? "" : text.substr(mark + 1))};
}

}  // namespace heddle::http
