#include "support/http/http_fields.h"

#include <charconv>

#include "support/base/error.h"
#include "support/base/escapes.h"
#include "support/base/text.h"

namespace heddle::http {

void add_header(StringMap& headers, std::string_view name, std::string_view value) {
  const auto key = ascii_lower(name);
  auto& joined = headers[key];
  if (!joined.empty()) joined += key == "cookie" ? "; " : ", ";
  joined += trim(value);
}

std::string header_line(std::string_view name, std::string_view value) {
  if (!is_identifier(name) || contains(value, "\n") || has_controls(value))
    throw Error(cat("the header ", quote(name), " has a character that HTTP does not allow"));
  return cat(name, ": ", value);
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

}  // namespace heddle::http
