#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace heddle::output {

/// One job's share of a graph that is drawn down the left margin, as `git log --graph` does.
struct GutterRow {
  /// The graph beside the job's own line, and beside any lines under it. All have the same width.
  std::string at_node;
  std::string below;
};

/// `needs` gives, for each row, the earlier rows that it follows. Rows with the same `group`, the
/// legs of one matrix, share a line, so that the graph stays narrow.
[[nodiscard]] std::vector<GutterRow> draw_gutter(const std::vector<std::vector<std::size_t>>& needs,
                                                 const std::vector<std::string>& group);

}  // namespace heddle::output
