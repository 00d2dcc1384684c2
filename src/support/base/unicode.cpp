#include "support/base/unicode.h"

#include <rapidjson/encodedstream.h>

#include <algorithm>
#include <clocale>
#include <cwctype>

#include "support/base/text.h"

namespace heddle {
namespace {

constexpr std::string_view kByteOrderMark = "\uFEFF";
constexpr char32_t kLastCodePoint = 0x10FFFF;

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

/// An output stream for RapidJSON's encoders.
struct StringSink {
  using Ch = char;
  std::string& text;

  // NOLINTNEXTLINE(readability-identifier-naming): RapidJSON's name
  void Put(char byte) const { text += byte; }
};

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
  return code > kLastCodePoint ? 0 : length;
}

void append_utf8(std::string& out, char32_t code) {
  StringSink sink{out};
  rapidjson::UTF8<>::Encode(sink, code);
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

bool is_ascii(std::string_view text) {
  return std::ranges::all_of(text, [](char c) { return static_cast<unsigned char>(c) < 0x80; });
}

std::size_t character_count(std::string_view text) {
  return text.size() - static_cast<std::size_t>(std::ranges::count_if(text, is_continuation));
}

std::string fold_case(std::string_view text) {
  std::string ascii = ascii_upper(text);
  if (is_ascii(text)) return ascii;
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

std::string decode_text(std::string_view bytes) {
  // The library looks at four bytes, and an editor's empty file has only its byte order mark.
  constexpr std::size_t kInspectedBytes = 4;
  std::string padded(bytes.substr(0, kInspectedBytes));
  padded.resize(kInspectedBytes);
  const auto input = bytes.size() < kInspectedBytes ? std::string_view(padded) : bytes;
  const char* const start = input.data();
  if (start == nullptr) return {};  // It never is, which the analyzer cannot tell.
  rapidjson::MemoryStream memory(start, input.size());
  rapidjson::AutoUTFInputStream<unsigned, rapidjson::MemoryStream> stream(memory);
  if (stream.GetType() == rapidjson::kUTF8)
    return std::string(without_prefix(bytes, kByteOrderMark));
  std::string text;
  while (stream.Peek() != 0 || stream.Tell() < bytes.size()) {
    // The library's own decoder drops the character that follows half a surrogate pair.
    char32_t code = stream.Take();
    if (code >= 0xD800 && code < 0xDC00 && stream.Peek() >= 0xDC00 && stream.Peek() <= 0xDFFF)
      code = 0x10000 + ((code - 0xD800) << 10U) + (stream.Take() & 0x3FFU);
    const bool is_character = code < 0xD800 || (code > 0xDFFF && code <= kLastCodePoint);
    append_utf8(text, is_character ? code : kReplacementCharacter);
  }
  return text;
}

std::string normalize_text(std::string_view bytes) {
  auto text = decode_text(bytes);
  // A file that two tools have saved can have a byte order mark from each.
  std::string_view rest = text;
  while (rest.starts_with(kByteOrderMark)) rest.remove_prefix(kByteOrderMark.size());
  text.erase(0, text.size() - rest.size());
  if (!contains(text, "\r")) return text;
  text = replace_all(text, "\r\n", "\n");
  if (!contains(text, "\n")) std::ranges::replace(text, '\r', '\n');
  return text;
}

}  // namespace heddle
