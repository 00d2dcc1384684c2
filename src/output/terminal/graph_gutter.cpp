#include "output/terminal/graph_gutter.h"

#include <algorithm>
#include <map>
#include <set>

#include "output/terminal/terminal.h"
#include "support/base/unicode.h"

namespace heddle::output {
namespace {

/// Each group has a lane, which is a vertical line from its first row down to the last row that
/// needs it. A row is joined sideways to the lanes of its needs.
class Lanes {
 public:
  Lanes(const std::vector<std::vector<std::size_t>>& needs, const std::vector<std::string>& group)
      : needs_(needs), group_(group) {
    for (std::size_t row = 0; row < needs.size(); ++row) {
      last_row_[group[row]] = std::max(last_row_[group[row]], row);
      for (const auto need : needs[row]) last_row_[group[need]] = row;
    }
  }

  GutterRow draw(std::size_t row) {
    const bool first_leg = std::ranges::find(lanes_, group_[row]) == lanes_.end();
    std::set<std::size_t> joined;
    for (const auto need : needs_[row]) joined.insert(lane_of(group_[need]));
    const auto own = first_leg ? take_lane(row, joined) : lane_of(group_[row]);
    joined.insert(own);

    GutterRow drawn;
    for (std::size_t lane = 0; lane < lanes_.size(); ++lane) {
      const bool ends = !lanes_[lane].empty() && last_row_[lanes_[lane]] <= row;
      const bool left = lane > *joined.begin() && lane <= *joined.rbegin();
      const bool right = lane >= *joined.begin() && lane < *joined.rbegin();
      if (lane == own) {
        drawn.at_node += "●";
      } else if (joined.contains(lane)) {
        drawn.at_node += junction(left, right, ends);
      } else if (lanes_[lane].empty()) {
        drawn.at_node += right ? "─" : " ";
      } else {
        drawn.at_node += "│";
      }
      drawn.at_node += right ? "─" : " ";
      if (ends) lanes_[lane].clear();
      drawn.below += lanes_[lane].empty() ? "  " : "│ ";
    }
    return drawn;
  }

 private:
  static const char* junction(bool left, bool right, bool ends) {
    if (left && right) return ends ? "┴" : "┼";
    if (left) return ends ? "╯" : "┤";
    return ends ? "╰" : "├";
  }

  [[nodiscard]] std::size_t lane_of(const std::string& group) const {
    return static_cast<std::size_t>(std::ranges::find(lanes_, group) - lanes_.begin());
  }

  /// Gives the row's group the lane of a need that ends at this row, or else a free lane.
  std::size_t take_lane(std::size_t row, const std::set<std::size_t>& joined) {
    const auto ending = std::ranges::find_if(
        joined, [&](std::size_t lane) { return last_row_[lanes_[lane]] == row; });
    const auto lane = ending == joined.end() ? lane_of("") : *ending;
    lanes_.resize(std::max(lanes_.size(), lane + 1));
    lanes_[lane] = group_[row];
    return lane;
  }

  const std::vector<std::vector<std::size_t>>& needs_;
  const std::vector<std::string>& group_;
  std::map<std::string, std::size_t> last_row_;
  /// The group in each lane, or an empty string for a free lane.
  std::vector<std::string> lanes_;
};

}  // namespace

std::vector<GutterRow> draw_gutter(const std::vector<std::vector<std::size_t>>& needs,
                                   const std::vector<std::string>& group) {
  // Only a group's first row is joined to its needs.
  auto drawn_needs = needs;
  std::set<std::string> seen;
  for (std::size_t row = 0; row < needs.size(); ++row) {
    if (!seen.insert(group[row]).second) drawn_needs[row].clear();
  }
  Lanes lanes(drawn_needs, group);
  std::vector<GutterRow> rows;
  rows.reserve(needs.size());
  for (std::size_t row = 0; row < needs.size(); ++row) rows.push_back(lanes.draw(row));
  const auto width = rows.empty() ? 0 : character_count(rows.back().below);
  for (auto& row : rows) row = {padded(row.at_node, width), padded(row.below, width)};
  return rows;
}

}  // namespace heddle::output
