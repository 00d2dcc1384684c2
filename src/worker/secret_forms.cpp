#include "worker/secret_forms.h"

#include "base/digest.h"
#include "base/unicode.h"
#include "expr/json.h"

namespace heddle::worker {
namespace {

/// A piece of an encoding that is shorter than this would also match innocent text.
constexpr std::size_t kShortestPiece = 6;
constexpr std::size_t kBase64LineLength = 76;

/// JSON as other encoders write it: `also` as \u escapes, and with `only_ascii` all beyond ASCII
/// too.
std::string json_with_unicode_escapes(std::string_view text, std::u16string_view also,
                                      bool only_ascii) {
  std::string out;
  for (const char16_t unit : to_utf16(expr::escape_json(text))) {
    if (also.find(unit) != std::u16string_view::npos || (only_ascii && unit > 0x7F)) {
      out += "\\u" + to_hex(std::string{static_cast<char>(unit >> 8U), static_cast<char>(unit)});
    } else {
      append_utf8(out, unit);
    }
  }
  return out;
}

std::string xml_escaped(std::string_view text) {
  auto out = replace_all(text, "&", "&amp;");
  for (const auto& [from, to] :
       {std::pair{"<", "&lt;"}, {">", "&gt;"}, {"\"", "&quot;"}, {"'", "&apos;"}}) {
    out = replace_all(out, from, to);
  }
  return out;
}

void add_piece(std::string_view piece, Strings& forms) {
  if (piece.size() >= kShortestPiece) forms.emplace_back(piece);
}

void add_base64(std::string_view text, Strings& forms) {
  forms.push_back(to_base64(text));
  // Inside longer data, as in "user:secret", the encoding depends on where the secret starts, and
  // its last character on what follows.
  for (std::size_t shift = 0; shift < 3 && shift < text.size(); ++shift) {
    const auto encoded = to_base64(text.substr(shift));
    const auto certain = std::string_view(encoded).substr(0, (text.size() - shift) * 8 / 6);
    add_piece(encoded, forms);
    add_piece(certain, forms);
    if (shift > 0 || encoded.size() <= kBase64LineLength) continue;
    for (std::size_t at = 0; at < certain.size(); at += kBase64LineLength) {  // base64(1) wraps
      add_piece(certain.substr(at, kBase64LineLength), forms);
      add_piece(encoded.substr(at, kBase64LineLength), forms);
    }
  }
}

void add_forms(std::string_view text, Strings& forms) {
  add_base64(text, forms);
  forms.insert(forms.end(), {json_with_unicode_escapes(text, u"", true),
                             json_with_unicode_escapes(text, u"<>&", false),
                             replace_all(json_with_unicode_escapes(text, u"", true), "/", "\\/")});
  forms.insert(
      forms.end(),
      {std::string(text), expr::escape_json(text), xml_escaped(text), url_encoded(text, "-._~"),
       url_encoded(text, "-._~/"), url_encoded(text, "-._~!*'()"),
       replace_all(url_encoded(text, "-._~"), "%20", "+"), replace_all(text, "\"", "\\\""),
       replace_all(text, "'", "''"), replace_all(text, "'", "'\\''")});
  if (text.size() > 2 && text.front() == '"' && text.back() == '"')
    add_piece(text.substr(1, text.size() - 2), forms);
}

}  // namespace

Strings secret_forms(std::string_view secret) {
  Strings forms;
  const auto lines = words(secret, "\r\n");
  if (lines.empty()) return forms;
  add_forms(secret, forms);
  for (const auto& line : lines) {
    if (line != secret) add_forms(line, forms);
  }
  std::erase_if(forms, [](const std::string& form) {
    return form.find_first_of("\r\n") != std::string::npos;
  });
  return forms;
}

}  // namespace heddle::worker
