#pragma once

#include <string>
#include <vector>

#include "support/base/text.h"

// Tables of text. A table has at least one row, and all of its rows have the same number of cells.
namespace heddle::output {

/// Returns the number of characters in the widest cell of each column.
[[nodiscard]] std::vector<std::size_t> column_widths(const std::vector<Strings>& rows);

/// Aligns the columns, with two spaces between them.
[[nodiscard]] std::string plain_table(const std::vector<Strings>& rows);
/// Returns Markdown with the first row as its heading. The columns are aligned, so that the table
/// also reads well as plain text.
[[nodiscard]] std::string markdown_table(const std::vector<Strings>& rows);

}  // namespace heddle::output
