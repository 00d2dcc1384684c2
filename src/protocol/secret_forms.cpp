#include "protocol/secret_forms.h"

#include <utility>

#include "support/base/digest.h"
#include "support/base/escapes.h"
#include "support/base/unicode.h"
#include "workflow/expr/json.h"

namespace heddle::protocol {
namespace {

/// A piece of an encoding that is shorter than this would also match innocent text.
constexpr std::size_t kShortestPiece = 6;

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

/// Returns `text` as bash's `printf %q` writes it.
std::string backslashed_for_shell(std::string_view text) {
  std::string out;
  for (const char c : text) {
    if (contains(" !\"$&'()*,;<>?[\\]^`{|}", {&c, 1})) out += '\\';
    out += c;
  }
  return out;
}

void add_piece(std::string_view piece, Strings& forms) {
  if (piece.size() >= kShortestPiece) forms.emplace_back(piece);
}

/// Adds each line into which base64(1) and OpenSSL wrap `encoded`, as a log may put text between.
void add_wrapped_lines(std::string_view encoded, Strings& forms) {
  for (const std::size_t width : {64U, 76U}) {
    for (std::size_t at = 0; at < encoded.size() && encoded.size() > width; at += width)
      add_piece(encoded.substr(at, width), forms);
  }
}

void add_base64(std::string_view text, Strings& forms) {
  forms.push_back(to_base64(text));
  // Inside longer data, as in "user:secret", the encoding depends on where the secret starts, and
  // its first and last characters on what stands around it.
  for (std::size_t before = 0; before < 3; ++before) {
    const auto encoded = to_base64(cat(std::string(before, '\0'), text));
    const auto first = ((before * 8) + 5) / 6;
    const auto certain = encoded.substr(first, ((before + text.size()) * 8 / 6) - first);
    if (certain.size() >= kShortestPiece) add_piece(encoded.substr(first), forms);
    add_piece(certain, forms);
    add_piece(replace_all(replace_all(certain, "+", "-"), "/", "_"), forms);
    if (before > 0) continue;
    add_wrapped_lines(encoded, forms);
    add_wrapped_lines(certain, forms);
  }
}

/// Adds only the characters that do not depend on what follows the secret.
void add_base32(std::string_view text, Strings& forms) {
  constexpr std::string_view kDigits = "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567";
  std::string encoded;
  unsigned bits = 0;
  unsigned count = 0;
  for (const char c : text) {
    bits = (bits << 8U) | static_cast<unsigned char>(c);
    for (count += 8; count >= 5; count -= 5) encoded += kDigits[(bits >> (count - 5)) & 31U];
  }
  add_piece(encoded, forms);
}

void add_hex(std::string_view text, Strings& forms) {
  constexpr std::size_t kLeastBytes = 4;
  if (text.size() < kLeastBytes) return;
  forms.insert(forms.end(), {to_hex(text), ascii_upper(to_hex(text))});
  // As `xxd -i`, OpenSSL and string literals write bytes.
  for (const auto* separator : {",0x", ":", "\\x"}) {
    std::string separated;
    for (const char c : text) separated += cat(separated.empty() ? "" : separator, to_hex({&c, 1}));
    forms.push_back(std::move(separated));
  }
  // hexdump and `od -x` print words of two bytes, with the second byte first.
  for (std::size_t skipped = 0; skipped < 2; ++skipped) {
    std::string swapped(text.substr(skipped, (text.size() - skipped) / 2 * 2));
    for (std::size_t at = 0; at < swapped.size(); at += 2) std::swap(swapped[at], swapped[at + 1]);
    if (swapped.size() >= kLeastBytes) forms.push_back(to_hex(swapped));
  }
}

void add_forms(std::string_view text, Strings& forms) {
  add_base64(text, forms);
  add_base32(text, forms);
  add_hex(text, forms);
  forms.insert(forms.end(), {json_with_unicode_escapes(text, u"", true),
                             json_with_unicode_escapes(text, u"<>&", false),
                             replace_all(json_with_unicode_escapes(text, u"", true), "/", "\\/")});
  forms.insert(
      forms.end(),
      {std::string(text), expr::escape_json(text), xml_escaped(text), url_encoded(text, "-._~"),
       url_encoded(text, "-._~/"), url_encoded(text, "-._~!*'()"),
       replace_all(url_encoded(text, "-._~"), "%20", "+"), replace_all(text, "\"", "\\\""),
       replace_all(text, "'", "''"), backslashed_for_shell(text), replace_all(text, "'", "'\\''")});
  if (has_controls(text)) forms.insert(forms.end(), {plain_text(text), printable(text)});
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
    return trim(form).empty() || form.find_first_of("\r\n") != std::string::npos;
  });
  return forms;
}

}  // namespace heddle::protocol
