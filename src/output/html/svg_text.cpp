#include "output/html/svg_text.h"

#include "support/base/unicode.h"

namespace heddle::output {
namespace {

/// Returns the width that a byte adds. A multi-byte character counts at its first byte.
double width_of_byte(char c) {
  const auto is_one_of = [c](std::string_view set) {
    return set.find(c) != std::string_view::npos;
  };
  if (is_continuation(c)) return 0;
  if (static_cast<unsigned char>(c) >= 0x80 || is_one_of("mwMW@%")) return 13;
  if (is_one_of(" .,:;'|!ijlI")) return 4.4;
  if (is_one_of("-/()[]frt")) return 5.4;
  return (c >= 'A' && c <= 'Z') || is_one_of("#&+<=>~^") ? 10.5 : 8.3;
}

std::size_t first_line_length(std::string_view text, double width) {
  std::size_t fits = 0;
  for (double used = 0; fits < text.size(); ++fits) {
    used += width_of_byte(text[fits]);
    if (used > width && fits > 0 && !is_continuation(text[fits])) break;
  }
  if (fits == text.size()) return fits;
  for (const std::string_view breaks : {" ", ",-_/:="}) {
    const auto last = text.substr(0, fits).find_last_of(breaks);
    if (last != std::string_view::npos && last >= fits / 3) return last + 1;
  }
  return fits;
}

}  // namespace

double text_width(std::string_view text) {
  double width = 0;
  for (const char c : text) width += width_of_byte(c);
  return width;
}

Strings wrap_text(std::string_view text, double width) {
  Strings lines;
  while (!text.empty() || lines.empty()) {
    const auto length = first_line_length(text, width);
    lines.emplace_back(text.substr(0, length));
    text.remove_prefix(length);
  }
  return lines;
}

}  // namespace heddle::output
