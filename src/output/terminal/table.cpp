#include "output/terminal/table.h"

#include <algorithm>

#include "output/terminal/terminal.h"
#include "support/base/unicode.h"

namespace heddle::output {

std::vector<std::size_t> column_widths(const std::vector<Strings>& rows) {
  std::vector<std::size_t> widths(rows.at(0).size());
  for (const auto& row : rows) {
    for (std::size_t at = 0; at < widths.size(); ++at)
      widths[at] = std::max(widths[at], character_count(row.at(at)));
  }
  return widths;
}

std::string plain_table(const std::vector<Strings>& rows) {
  const auto widths = column_widths(rows);
  std::string out;
  for (const auto& row : rows) {
    for (std::size_t at = 0; at + 1 < widths.size(); ++at) out += padded(row[at], widths[at] + 2);
    out += row.back() + '\n';
  }
  return out;
}

std::string markdown_table(const std::vector<Strings>& rows) {
  const auto widths = column_widths(rows);
  std::string out;
  for (const auto& row : rows) {
    for (std::size_t at = 0; at < widths.size(); ++at)
      out += "| " + padded(row[at], widths[at] + 1);
    out += "|\n";
    if (&row != rows.data()) continue;
    for (const auto width : widths) out += cat('|', std::string(width + 2, '-'));
    out += "|\n";
  }
  return out;
}

}  // namespace heddle::output
