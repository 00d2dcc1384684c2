#include "support/base/escapes.h"

#include <algorithm>
#include <cstring>
#include <utility>

namespace heddle {
namespace {

constexpr char kEscape = '\x1b';
/// In UTF-8, the first byte of the C1 controls, among others.
constexpr unsigned char kLatinLead = 0xC2;

/// Returns the length in bytes of the control character at `at`, or 0 if there is none.
std::size_t control_length(std::string_view text, std::size_t at) {
  const auto byte = static_cast<unsigned char>(text[at]);
  if (byte == kLatinLead && at + 1 < text.size())
    return (static_cast<unsigned char>(text[at + 1]) & 0xE0U) == 0x80 ? 2 : 0;
  return (byte < ' ' && byte != '\t' && byte != '\n') || byte == 0x7F ? 1 : 0;
}

/// Returns the length of the escape sequence that `text` starts with. A line end cuts it off.
std::size_t sequence_length(std::string_view text) {
  const auto skip = [&](std::size_t at, char low, char high) {
    while (at < text.size() && text[at] >= low && text[at] <= high) ++at;
    return at;
  };
  const auto with_final = [&](std::size_t at) { return std::min(at + 1, skip(at, '0', '~')); };
  if (text.size() < 2) return 1;
  if (text[1] == '[') return with_final(skip(2, ' ', '?'));
  if (std::string_view("]P_^X").find(text[1]) == std::string_view::npos)
    return with_final(skip(1, ' ', '/'));
  // The terminator of a string sequence (a bell, or ESC and a backslash) is dropped separately.
  return std::min(text.find_first_of("\a\x1b\n", 2), text.size());
}

bool sets_colour(std::string_view sequence) {
  return sequence.starts_with("\x1b[") && sequence.ends_with('m') &&
         sequence.find_first_not_of("0123456789;:", 2) == sequence.size() - 1;
}

std::string filtered(std::string_view text, bool keep_colours) {
  std::string out;
  out.reserve(text.size());
  bool coloured = false;
  for (std::size_t at = 0; at < text.size();) {
    if (text[at] == kEscape) {
      const auto sequence = text.substr(at, sequence_length(text.substr(at)));
      at += sequence.size();
      if (!keep_colours || !sets_colour(sequence)) continue;
      out += sequence;
      coloured = sequence != "\x1b[0m" && sequence != "\x1b[m";
    } else if (const auto length = control_length(text, at); length > 0) {
      at += length;
    } else {
      if (text[at] == '\n' && std::exchange(coloured, false)) out += "\x1b[0m";
      // Dropping a sequence between two bytes must not join them into a C1 control character.
      if (out.ends_with(static_cast<char>(kLatinLead)) &&
          (static_cast<unsigned char>(text[at]) & 0xE0U) == 0x80)
        out.back() = '?';
      out += text[at++];
    }
  }
  return coloured ? out + "\x1b[0m" : out;
}

}  // namespace

bool has_controls(std::string_view text) {
  using Block [[gnu::vector_size(16)]] = unsigned char;
  std::size_t at = 0;
  decltype(Block{} == 0) suspect{};
  for (Block block{}; at + sizeof block <= text.size(); at += sizeof block) {
    std::memcpy(&block, &text[at], sizeof block);
    suspect |= ((block < ' ') & (block != '\t') & (block != '\n')) | (block == 0x7F) |
               (block == kLatinLead);
  }
  for (std::size_t lane = 0; lane < sizeof(Block); ++lane) {
    if (suspect[lane] != 0) at = 0;
  }
  for (; at < text.size(); ++at) {
    if (control_length(text, at) > 0) return true;
  }
  return false;
}

std::size_t hidden_length(std::string_view text) {
  return text[0] == kEscape ? sequence_length(text) : control_length(text, 0);
}

std::string plain_text(std::string_view text) {
  return filtered(text, false);
}

std::string coloured_text(std::string_view text) {
  return filtered(text, true);
}

}  // namespace heddle
