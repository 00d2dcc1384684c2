#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "output/html/html_pieces.h"
#include "output/html/html_sections.h"
#include "output/html/svg_text.h"

namespace heddle::output {
namespace {

constexpr double kLeastWidth = 224;
constexpr double kMostWidth = 500;
/// The width of a page. Boxes grow for long names only as long as the graph fits in it.
constexpr double kPageWidth = 1060;
constexpr double kColumnGap = 56;
constexpr double kRowGap = 14;
constexpr double kLine = 30;
constexpr double kFurtherLine = 16;
constexpr double kPadding = 4;
/// The part of a box's width that the icon and the time take beside a name.
constexpr double kBesideName = 92;
constexpr std::size_t kMostLegs = 8;
constexpr std::size_t kMostBoxes = 300;
constexpr std::size_t kLongestName = 600;

/// A name in a box. A long name wraps instead of being cut, since legs often differ only at the
/// end.
struct Label {
  /// The job that the label names; null for the title of a matrix.
  const ReportedJob* job = nullptr;
  std::string text;
  Strings lines;

  [[nodiscard]] double height() const {
    return kLine + (static_cast<double>(lines.size() - 1) * kFurtherLine);
  }
};

/// A job with its matrix legs. A box without legs is a lane, which takes an edge past a column.
struct Box {
  std::vector<const ReportedJob*> legs;
  std::vector<std::size_t> needs;
  std::size_t column = 0;
  bool is_connected = false;
  double y = 0;
  double width = kLeastWidth;
  std::vector<Label> labels;

  [[nodiscard]] std::size_t hidden_legs() const {
    return legs.size() > kMostLegs ? legs.size() - (kMostLegs - 1) : 0;
  }
  [[nodiscard]] double x() const { return static_cast<double>(column) * (width + kColumnGap); }
  [[nodiscard]] double height() const {
    if (legs.empty()) return 0;
    double sum = (2 * kPadding) + (hidden_legs() > 0 ? kLine : 0);
    for (const auto& label : labels) sum += label.height();
    return sum;
  }
  [[nodiscard]] double middle() const { return y + (height() / 2); }
};
using Boxes = std::vector<Box>;

Boxes group_legs(const Contents& run) {
  Boxes boxes;
  std::map<std::string, std::size_t> positions;
  for (const auto& job : run.jobs) {
    const auto [entry, is_new] =
        positions.try_emplace(cat(job.row.added.workflow, '\n', job.row.added.id), boxes.size());
    if (is_new) boxes.emplace_back();
    boxes[entry->second].legs.push_back(&job);
  }
  return boxes;
}

/// Whether `later` needs `earlier`. Needing a job that calls a workflow means needing that
/// workflow's jobs, whose ids are "CALLER/ID".
bool needs(const Box& later, const Box& earlier) {
  const auto& job = later.legs[0]->row.added;
  const auto& other = earlier.legs[0]->row.added;
  return job.workflow == other.workflow &&
         std::ranges::any_of(job.needs, [&](const std::string& id) {
           return other.id == id || other.id.starts_with(id + '/');
         });
}

/// Adds the edges, except those that other edges imply. Each job comes after the jobs that it
/// needs.
void connect(Boxes& boxes) {
  std::vector<std::set<std::size_t>> ancestors(boxes.size());
  for (std::size_t at = 0; at < boxes.size(); ++at) {
    auto& box = boxes[at];
    for (auto need = at; need-- > 0;) {
      if (!needs(box, boxes[need]) || !ancestors[at].insert(need).second) continue;
      ancestors[at].insert(ancestors[need].begin(), ancestors[need].end());
      box.needs.push_back(need);
      box.column = std::max(box.column, boxes[need].column + 1);
      box.is_connected = boxes[need].is_connected = true;
    }
  }
}

/// Adds a lane wherever an edge skips a column. An edge behind a box would seem to belong to that
/// box.
void add_lanes(Boxes& boxes) {
  std::map<std::size_t, std::size_t> lane_after;
  for (std::size_t at = 0, jobs = boxes.size(); at < jobs; ++at) {
    auto sources = boxes[at].needs;
    for (auto& from : sources) {
      while (boxes[from].column + 1 < boxes[at].column) {
        const auto [lane, is_new] = lane_after.try_emplace(from, boxes.size());
        if (is_new) boxes.push_back({{}, {from}, boxes[from].column + 1, true});
        from = lane->second;
      }
    }
    boxes[at].needs = std::move(sources);
  }
}

std::vector<Label> labels_of(const Box& box) {
  auto legs = box.legs;
  if (legs.empty()) return {};
  const auto& first = legs[0]->row.added.name;
  if (legs.size() == 1) return {{legs[0], brief(first, kLongestName)}};
  const auto stem = first.substr(0, first.find(" (")) + " (";
  const bool has_stem = std::ranges::all_of(legs, [&](const ReportedJob* leg) {
    return leg->row.added.name.starts_with(stem) && leg->row.added.name.ends_with(')');
  });
  if (box.hidden_legs() > 0) {
    std::ranges::stable_partition(legs,
                                  [](const ReportedJob* leg) { return !leg->problems.empty(); });
    legs.resize(legs.size() - box.hidden_legs());
  }
  std::vector<Label> labels = {
      {nullptr, brief(has_stem ? stem.substr(0, stem.size() - 2) : legs[0]->row.added.id)}};
  for (const auto* leg : legs) {
    const auto& name = leg->row.added.name;
    labels.push_back(
        {leg, brief(has_stem ? name.substr(stem.size(), name.size() - stem.size() - 1) : name,
                    kLongestName)});
  }
  return labels;
}

/// Gives each box its labels, and all boxes the same width.
void add_labels(Boxes& boxes) {
  double wanted = 0;
  for (auto& box : boxes) {
    box.labels = labels_of(box);
    for (const auto& label : box.labels)
      wanted = std::max(wanted, std::ceil(text_width(label.text)) + kBesideName + 1);
  }
  const auto columns = static_cast<double>(std::ranges::max(boxes, {}, &Box::column).column + 1);
  const double room = std::floor((kPageWidth + kColumnGap) / columns) - kColumnGap;
  const double width = std::clamp(std::min(wanted, room), kLeastWidth, kMostWidth);
  for (auto& box : boxes) {
    box.width = width;
    for (auto& label : box.labels) label.lines = wrap_text(label.text, width - kBesideName);
  }
}

double midway(const std::vector<double>& levels) {
  const auto [highest, lowest] = std::ranges::minmax(levels);
  return (highest + lowest) / 2;
}

/// Puts each box level with the boxes that it needs, as far as there is room. Returns the bottom.
double place_column(Boxes& boxes, std::size_t column) {
  std::multimap<double, Box*> by_level;
  for (auto& box : boxes) {
    if (!box.is_connected || box.column != column) continue;
    std::vector<double> levels;
    levels.reserve(box.needs.size());
    for (const auto need : box.needs) levels.push_back(boxes[need].middle());
    by_level.emplace(levels.empty() ? 0 : midway(levels), &box);
  }
  double bottom = 0;
  for (const auto& [level, box] : by_level) {
    box->y = std::max(bottom, level - (box->height() / 2));
    bottom = box->y + box->height() + kRowGap;
  }
  return bottom;
}

/// Moves the first column down, level with what follows each of its boxes. Returns the bottom.
double centre_roots(Boxes& boxes) {
  double bottom = 0;
  for (std::size_t at = 0; at < boxes.size(); ++at) {
    auto& root = boxes[at];
    std::vector<double> levels;
    for (const auto& box : boxes) {
      if (root.column == 0 && std::ranges::count(box.needs, at) > 0) levels.push_back(box.middle());
    }
    if (levels.empty()) continue;
    root.y = std::max(bottom, midway(levels) - (root.height() / 2));
    bottom = root.y + root.height() + kRowGap;
  }
  return bottom;
}

void place(Boxes& boxes) {
  const auto columns = std::ranges::max(boxes, {}, &Box::column).column + 1;
  double bottom = 0;
  for (std::size_t column = 0; column < columns; ++column)
    bottom = std::max(bottom, place_column(boxes, column));
  bottom = std::max(bottom, centre_roots(boxes));
  const auto fitting = (kPageWidth + (2 * kColumnGap)) / (boxes[0].width + kColumnGap);
  std::vector<double> bottoms(static_cast<std::size_t>(fitting), bottom);
  for (auto& box : boxes) {
    if (box.is_connected) continue;
    const auto shortest = std::ranges::min_element(bottoms);
    box.column = static_cast<std::size_t>(shortest - bottoms.begin());
    box.y = *shortest;
    *shortest += box.height() + kRowGap;
  }
}

Markup draw_lines(const Label& label, double x) {
  Markup out = label.lines[0];
  for (std::size_t at = 1; at < label.lines.size(); ++at)
    out.add(R"(<tspan x="{}" dy="{}">{}</tspan>)", x, kFurtherLine, label.lines[at]);
  return out;
}

Markup draw_leg(const Box& box, const Label& label, double y) {
  const auto& job = *label.job;
  const auto aside = job.row.kept ? "kept" : job.duration();
  const auto status = name_of(job.row.shown_status());
  const double x = box.x();
  return fill(R"(<a href="#{}"><title>{}: {}</title><rect class="leg" x="{}" y="{}" width="{}" )"
              R"(height="{}" rx="5"/>{}<text x="{}" y="{}">{}</text>)"
              R"(<text class="aside" x="{}" y="{}">{}</text></a>)",
              job.anchor(), brief(job.row.title), job.icon_status(), x + kPadding, y,
              box.width - (2 * kPadding), label.height(),
              status_icon(job.icon_status(), x + 12, y + 7), x + 36, y + 19.5,
              draw_lines(label, x + 36), x + box.width - 12, y + 19.5,
              aside.empty() ? status : aside);
}

Markup draw_matrix_title(const Box& box, const Label& label, double y) {
  return fill(R"(<text class="matrix" x="{}" y="{}">{}</text>)"
              R"(<text class="aside" x="{}" y="{}">{} legs</text>)",
              box.x() + 12, y + 19.5, draw_lines(label, box.x() + 12), box.x() + box.width - 12,
              y + 19.5, box.legs.size());
}

Markup draw_box(const Box& box) {
  if (box.legs.empty())
    return fill(R"(<path class="edge" d="M{} {}h{}"/>)", box.x(), box.y, box.width);
  const bool failed = std::ranges::any_of(box.legs, [](const ReportedJob* leg) {
    return tone_class(name_of(leg->row.status())) == "bad";
  });
  auto out = fill(R"(<rect class="box{}" x="{}" y="{}" width="{}" height="{}" rx="8"/>)",
                  failed ? " bad" : "", box.x(), box.y, box.width, box.height());
  double y = box.y + kPadding;
  for (const auto& label : box.labels) {
    out += label.job == nullptr ? draw_matrix_title(box, label, y) : draw_leg(box, label, y);
    y += label.height();
  }
  if (box.hidden_legs() > 0) {
    out.add(R"(<a href="#logs"><text class="more" x="{}" y="{}">and {} more</text></a>)",
            box.x() + 36, y + 19.5, box.hidden_legs());
  }
  return out;
}

}  // namespace

Markup graph_html(const Contents& run) {
  auto boxes = group_legs(run);
  if (boxes.empty()) return {};
  const auto all = boxes.size();
  boxes.resize(std::min(all, kMostBoxes));
  connect(boxes);
  add_lanes(boxes);
  add_labels(boxes);
  place(boxes);

  Markup edges;
  Markup shapes;
  double width = 0;
  double height = 0;
  for (const auto& box : boxes) {
    for (const auto need : box.needs) {
      const auto& from = boxes[need];
      const double bend = box.x() - (kColumnGap / 2);
      edges.add(R"(<path class="edge" d="M{} {}C{} {} {} {} {} {}"/>)", from.x() + from.width,
                from.middle(), bend, from.middle(), bend, box.middle(), box.x(), box.middle());
    }
    shapes += draw_box(box);
    width = std::max(width, box.x() + box.width + 2);
    height = std::max(height, box.y + box.height() + 2);
  }
  return fill(R"(<article class="card graph scrolls"><svg width="{}" height="{}" )"
              R"(viewBox="-1 -1 {} {}">{}{}</svg></article>{})",
              width, height, width, height, edges, shapes,
              left_out(run, all - std::min(all, kMostBoxes), "job"));
}

}  // namespace heddle::output
