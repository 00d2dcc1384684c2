#include "support/base/unicode.h"

#include <algorithm>
#include <clocale>
#include <cwctype>

#include "support/base/text.h"

namespace heddle {
namespace {

char32_t byte_at(std::string_view text, std::size_t at) {
  return static_cast<unsigned char>(text[at]);
}

char32_t to_upper(char32_t code) {
  constexpr char32_t kDotlessI = 0x131;
  constexpr char32_t kLongS = 0x17F;
  static auto* const locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  // .NET maps no other character onto ASCII.
  if (locale == nullptr || code == kDotlessI || code == kLongS) return code;
  return towupper_l(code, locale);
}

std::string from_utf16(std::string_view bytes, bool big_endian) {
  const auto unit = [&](std::size_t at) -> char32_t {
    return (byte_at(bytes, at + (big_endian ? 0 : 1)) << 8U) |
           byte_at(bytes, at + (big_endian ? 1 : 0));
  };
  std::string out;
  for (std::size_t at = 0; at + 1 < bytes.size(); at += 2) {
    char32_t code = unit(at);
    if ((code & 0xFC00U) == 0xD800 && at + 3 < bytes.size() && (unit(at + 2) & 0xFC00U) == 0xDC00) {
      at += 2;
      code = 0x10000 + ((code & 0x3FFU) << 10U) + (unit(at) & 0x3FFU);
    }
    append_utf8(out, code);
  }
  return out;
}

}  // namespace

std::size_t decode_utf8(std::string_view text, char32_t& code) {
  const char32_t lead = byte_at(text, 0);
  if (lead < 0xC2 || lead > 0xF4) return 0;
  const std::size_t length = 2U + (lead >= 0xE0 ? 1U : 0U) + (lead >= 0xF0 ? 1U : 0U);
  if (text.size() < length) return 0;
  code = lead & (0x7FU >> length);
  for (std::size_t i = 1; i < length; ++i) {
    if (!is_continuation(text[i])) return 0;
    code = (code << 6U) | (byte_at(text, i) & 0x3FU);
  }
  return length;
}

void append_utf8(std::string& out, char32_t code) {
  if (code < 0x80) {
    out += static_cast<char>(code);
    return;
  }
  const unsigned extra = 1U + (code >= 0x800 ? 1U : 0U) + (code >= 0x10000 ? 1U : 0U);
  out += static_cast<char>((0xFF80U >> extra) | (code >> (6 * extra)));
  for (unsigned i = extra; i-- > 0;) out += static_cast<char>(0x80U | ((code >> (6 * i)) & 0x3FU));
}

std::u16string to_utf16(std::string_view text) {
  std::u16string out;
  while (!text.empty()) {
    char32_t code = 0;
    const auto length = decode_utf8(text, code);
    if (length == 0) code = byte_at(text, 0);
    if (code > 0xFFFF) out += static_cast<char16_t>(0xD800 + ((code - 0x10000) >> 10U));
    out += static_cast<char16_t>(code > 0xFFFF ? 0xDC00 + (code & 0x3FFU) : code);
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return out;
}

std::size_t leading_space_length(std::string_view text) {
  if (text.empty()) return 0;
  if (byte_at(text, 0) < 0x80) return is_space(text[0]) ? 1 : 0;
  constexpr std::u32string_view kOthers = U"\x85\u00A0\u1680\u2028\u2029\u202F\u205F\u3000";
  char32_t code = 0;
  const auto length = decode_utf8(text, code);
  return (code >= 0x2000 && code <= 0x200A) || kOthers.find(code) != std::u32string_view::npos
             ? length
             : 0;
}

std::size_t character_count(std::string_view text) {
  return text.size() - static_cast<std::size_t>(std::ranges::count_if(text, is_continuation));
}

std::string fold_case(std::string_view text) {
  std::string ascii = ascii_upper(text);
  if (std::ranges::all_of(text, [](char c) { return static_cast<unsigned char>(c) < 0x80; })) {
    return ascii;
  }
  std::string out;
  for (std::string_view rest = ascii; !rest.empty();) {
    char32_t code = 0;
    const auto length = decode_utf8(rest, code);
    if (length == 0) {
      out += rest[0];
    } else {
      append_utf8(out, to_upper(code));
    }
    rest.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return out;
}

std::string normalize_text(std::string_view bytes) {
  std::string decoded;
  if (bytes.size() >= 2) {
    const bool little = bytes.starts_with("\xFF\xFE") || (bytes[0] != '\0' && bytes[1] == '\0');
    const bool big = bytes.starts_with("\xFE\xFF") || (bytes[0] == '\0' && bytes[1] != '\0');
    if (little || big) {
      decoded = from_utf16(bytes, big);
      bytes = decoded;
    }
  }
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  while (bytes.starts_with(kByteOrderMark)) bytes.remove_prefix(kByteOrderMark.size());
  if (!contains(bytes, "\r")) return std::string(bytes);
  std::string text = replace_all(bytes, "\r\n", "\n");
  if (!contains(text, "\n")) std::ranges::replace(text, '\r', '\n');
  return text;
}

}  // namespace heddle
