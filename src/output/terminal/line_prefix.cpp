#include "output/terminal/line_prefix.h"

#include <algorithm>
#include <array>
#include <cstring>

namespace heddle::output {

// Most lines are short, so that calls to memcpy would cost more than the bytes. Copies of a fixed
// size need none, and what they write too much is written over.
std::string_view append_prefixed(std::string& out, std::string_view prefix, std::string_view text,
                                 std::size_t enough) {
  constexpr std::size_t kStride = 32;
  constexpr std::size_t kGrowth = std::size_t{16} * 1024;
  std::array<char, kStride> short_prefix{};
  prefix.copy(short_prefix.data(), kStride);
  std::size_t size = out.size();
  while (!text.empty() && text[0] != '#' && size <= enough) {
    const auto newline = text.find('\n');
    if (newline == std::string_view::npos) break;
    const auto length = newline + 1;
    if (const auto needed = size + prefix.size() + length + kStride; needed > out.size())
      out.resize(needed + std::min(kGrowth, text.size() * 2));
    if (prefix.size() <= kStride) {
      std::memcpy(&out[size], short_prefix.data(), kStride);
    } else {
      prefix.copy(&out[size], prefix.size());
    }
    size += prefix.size();
    if (length <= kStride && text.size() >= kStride) {
      std::memcpy(&out[size], text.data(), kStride);
    } else {
      text.copy(&out[size], length);
    }
    size += length;
    text.remove_prefix(length);
  }
  out.resize(size);
  return text;
}

}  // namespace heddle::output
