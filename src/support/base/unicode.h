#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace heddle {

/// This character stands for one that cannot be decoded.
constexpr char32_t kReplacementCharacter = 0xFFFD;

void append_utf8(std::string& out, char32_t code);
/// The length of the multi-byte character that `text` starts with, or 0 if it is malformed.
std::size_t decode_utf8(std::string_view text, char32_t& code);

/// A byte that is not UTF-8 stands for itself.
[[nodiscard]] std::u16string to_utf16(std::string_view text);

/// The bytes of the white space character that `text` starts with, such as a no-break space; 0 if
/// it starts with none.
[[nodiscard]] std::size_t leading_space_length(std::string_view text);

/// Whether `c` is a later byte of a multi-byte character.
[[nodiscard]] constexpr bool is_continuation(char c) {
  return (static_cast<unsigned char>(c) & 0xC0U) == 0x80;
}

/// Characters, not bytes.
[[nodiscard]] std::size_t character_count(std::string_view text);

/// Upper case as .NET's ordinal comparison sees it, which is how GitHub compares strings.
/// Bytes that are not UTF-8 pass through.
[[nodiscard]] std::string fold_case(std::string_view text);

/// Returns the bytes of a file as UTF-8 without a byte order mark. The file may be UTF-8, UTF-16 or
/// UTF-32. In a file that is neither of the last two, bytes that are not UTF-8 pass through.
[[nodiscard]] std::string decode_text(std::string_view bytes);
/// Decodes as `decode_text` does, and turns the line ends CRLF and CR into LF.
[[nodiscard]] std::string normalize_text(std::string_view bytes);

}  // namespace heddle
