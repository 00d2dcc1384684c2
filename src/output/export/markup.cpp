#include "output/export/markup.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "support/base/escapes.h"
#include "support/base/unicode.h"
#include "support/base/units.h"

namespace heddle::output {
namespace {

/// Returns the length of the character that `text` starts with, or 0 if XML does not allow it.
std::size_t character_length(std::string_view text) {
  if (static_cast<unsigned char>(text[0]) < 0x80) return 1;
  char32_t code = 0;
  const auto length = decode_utf8(text, code);
  if (length == 0) return 0;
  constexpr std::array<char32_t, 3> kLeast = {0x80, 0x800, 0x10000};
  const bool is_reserved = (code >= 0xD800 && code <= 0xDFFF) || code == 0xFFFE || code == 0xFFFF;
  return code < kLeast.at(length - 2) || code > 0x10FFFF || is_reserved ? 0 : length;
}

}  // namespace

std::string valid_text(std::string_view text) {
  const auto plain = has_controls(text) ? plain_text(text) : std::string(text);
  std::string out;
  out.reserve(plain.size());
  for (std::string_view rest = plain; !rest.empty();) {
    const auto length = character_length(rest);
    out += length == 0 ? "\uFFFD" : rest.substr(0, length);
    rest.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return out;
}

std::string brief(std::string_view text, std::size_t bytes) {
  auto valid = valid_text(text);
  if (valid.size() <= bytes) return valid;
  while (bytes > 0 && is_continuation(valid[bytes])) --bytes;
  return valid.substr(0, bytes) + "…";
}

Markup::Markup(std::string_view text) {
  constexpr std::string_view kSpecial = "&<>\"";
  constexpr std::array<std::string_view, 4> kEntities = {"&amp;", "&lt;", "&gt;", "&quot;"};
  for (const char c : valid_text(text)) {
    if (const auto special = kSpecial.find(c); special == std::string_view::npos) {
      source_ += c;
    } else {
      source_ += kEntities.at(special);
    }
  }
}

Markup::Markup(double number) : source_(with_decimals(std::isfinite(number) ? number : 0, 3)) {
  if (source_.find('.') == std::string::npos) return;
  source_.resize(source_.find_last_not_of('0') + 1);
  if (source_.ends_with('.')) source_.pop_back();
}

Markup Markup::trusted(std::string_view source) {
  Markup markup;
  markup.source_ = source;
  return markup;
}

void Markup::add_filled(std::string_view pattern, std::initializer_list<Markup> parts) {
  for (const auto& part : parts) {
    const auto slot = pattern.find("{}");
    if (slot == std::string_view::npos) break;
    source_.append(pattern.substr(0, slot)).append(part.source_);
    pattern.remove_prefix(slot + 2);
  }
  source_ += pattern;
}

Markup fill_if(const char* pattern, const Markup& part) {
  return part.empty() ? Markup() : fill(pattern, part);
}

}  // namespace heddle::output
