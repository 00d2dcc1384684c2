#include "output/terminal/folding.h"

#include <unistd.h>

#include "output/terminal/footer.h"
#include "output/terminal/terminal.h"
#include "support/base/escapes.h"
#include "support/base/text.h"
#include "support/base/unicode.h"

namespace heddle::output {
namespace {

/// Returns what continuation lines start with: spaces, and the vertical lines of a graph.
std::string margin_of(std::string_view plain, std::size_t width) {
  constexpr std::string_view kStroke = "│";
  std::string blanked;
  std::string margin;
  for (std::size_t at = 0, column = 0; at < plain.size() && column <= width / 2; ++at) {
    if (is_continuation(plain[at])) continue;
    if (plain[at] != ' ' && plain.substr(0, at).ends_with("  ")) margin = blanked;
    blanked += plain.substr(at).starts_with(kStroke) ? kStroke : " ";
    ++column;
  }
  return margin;
}

std::string folded_line(std::string_view line, std::size_t width) {
  const auto plain = plain_text(line);
  if (character_count(plain) <= width || plain.starts_with("  heddle ")) return std::string(line);
  const auto margin = margin_of(plain, width);
  const auto indent = character_count(margin);
  std::string out;
  std::size_t column = 0;
  std::size_t spaces = 0;
  for (const auto& word : split(line, ' ')) {
    if (word.empty()) {
      ++spaces;
      continue;
    }
    const auto length = character_count(plain_text(word));
    if (column > indent && column + spaces + length > width) {
      out += cat('\n', margin, word);
      column = indent + length;
    } else {
      out += cat(std::string(spaces, ' '), word);
      column += spaces + length;
    }
    spaces = 1;
  }
  return out;
}

}  // namespace

std::string folded(std::string_view text, std::size_t width) {
  if (width == 0) return std::string(text);
  auto lines = split(text, '\n');
  for (auto& line : lines) line = folded_line(line, width);
  return join(lines, "\n");
}

std::string folded_for(int fd, std::string_view text) {
  return folded(text, static_cast<std::size_t>(ScreenSize::of(fd).columns));
}

void print_folded(std::string_view text) {
  print(folded_for(STDOUT_FILENO, text));
}

}  // namespace heddle::output
