#pragma once

#include <string_view>

#include "output/export/contents.h"
#include "output/export/markup.h"

// The parts of the HTML report, for any page that has `style_sheet`. None needs a script or a
// `style` attribute, and each is empty if the run has nothing for it. The size of each is bounded,
// but for a line per job and per step.
namespace heddle::output {

[[nodiscard]] std::string_view style_sheet();
/// The sign and the name, for a link of the class "brand".
[[nodiscard]] Markup brand_html();
/// For the head: a dot in the colour of that conclusion.
[[nodiscard]] Markup tab_icon_html(std::string_view conclusion);

struct Sections {
  Markup links;
  Markup bodies;
};
/// All of the following but the header, each under its heading.
[[nodiscard]] Sections sections_html(const Contents& run);

/// The conclusion, the commit and the totals.
[[nodiscard]] Markup header_html(const Contents& run);
[[nodiscard]] Markup problems_html(const Contents& run);
/// Only for a run with an `address`.
[[nodiscard]] Markup inputs_html(const Contents& run);
[[nodiscard]] Markup graph_html(const Contents& run);
[[nodiscard]] Markup timeline_html(const Contents& run);
[[nodiscard]] Markup findings_html(const Contents& run);
[[nodiscard]] Markup tests_html(const Contents& run);
[[nodiscard]] Markup benchmarks_html(const Contents& run);
[[nodiscard]] Markup summaries_html(const Contents& run);
[[nodiscard]] Markup annotations_html(const Contents& run);
[[nodiscard]] Markup instances_html(const Contents& run);
/// With an `address`, a step's log has `data-begin`, and also `data-follow` and `data-offset` while
/// the step runs, or else `data-end`. The numbers are places in the job's log.
[[nodiscard]] Markup logs_html(const Contents& run);

/// Those that have a history are charts, as far as `most_charts` goes, and the rest a table.
[[nodiscard]] Markup job_benchmarks_html(const Contents& run, const ReportedJob& job,
                                         std::size_t most_charts, std::size_t most_rows);

/// One benchmark's history, baseline, tolerance and figure, as SVG.
[[nodiscard]] Markup trend_html(const history::Comparison& benchmark);
/// Lines of a log, with their groups, marks and colours. With `unfolds`, groups that have an error
/// or no end are open.
[[nodiscard]] Markup log_html(std::string_view lines, bool unfolds);
/// A last line without an end, which a page's script replaces as it grows; nothing if it is empty.
[[nodiscard]] Markup unfinished_line_html(std::string_view line);
/// GitHub's Markdown. Only harmless tags and links to the web are left, and no image is loaded.
/// What would take too long to render is shown as it is written.
[[nodiscard]] Markup markdown_html(std::string_view markdown);

}  // namespace heddle::output
