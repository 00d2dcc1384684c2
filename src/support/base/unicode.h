#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace heddle {

/// This character stands for one that cannot be decoded.
constexpr char32_t kReplacementCharacter = 0xFFFD;

void append_utf8(std::string& out, char32_t code);
/// Decodes the multi-byte character that starts `text`. Returns its length, or 0 if malformed.
std::size_t decode_utf8(std::string_view text, char32_t& code);

/// Converts UTF-8 to UTF-16. A byte that is not UTF-8 becomes the code unit of the same value.
[[nodiscard]] std::u16string to_utf16(std::string_view text);

/// Returns the length in bytes of the Unicode white space character that starts `text`, or 0.
[[nodiscard]] std::size_t leading_space_length(std::string_view text);

/// Returns whether `c` is a later byte of a multi-byte character.
[[nodiscard]] constexpr bool is_continuation(char c) {
  return (static_cast<unsigned char>(c) & 0xC0U) == 0x80;
}

[[nodiscard]] bool is_ascii(std::string_view text);

/// Counts the characters of UTF-8 text.
[[nodiscard]] std::size_t character_count(std::string_view text);

/// Converts to upper case as .NET's ordinal comparison does, which is how GitHub compares strings.
/// Bytes that are not UTF-8 pass through.
[[nodiscard]] std::string fold_case(std::string_view text);

/// Returns the bytes of a file as UTF-8 without a byte order mark. The file may be UTF-8, UTF-16 or
/// UTF-32. In a file that is neither of the last two, bytes that are not UTF-8 pass through.
[[nodiscard]] std::string decode_text(std::string_view bytes);
/// Decodes as `decode_text` does, and turns the line ends CRLF and CR into LF.
[[nodiscard]] std::string normalize_text(std::string_view bytes);

}  // namespace heddle
