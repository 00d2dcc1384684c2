#pragma once

#include <string_view>

#include "output/export/contents.h"
#include "output/export/markup.h"

// The parts of the HTML report, for any page that includes `style_sheet`. No part needs a script or
// a `style` attribute, and a part is empty if the run has nothing for it. Each part's size is
// bounded, apart from a line for each job and step.
namespace heddle::output {

[[nodiscard]] std::string_view style_sheet();
/// Returns heddle's logo and name, for a link of the class "brand".
[[nodiscard]] Markup brand_html();
/// Returns the <link> for the browser tab's icon: a dot in the colour of `conclusion`.
[[nodiscard]] Markup tab_icon_html(std::string_view conclusion);

struct Sections {
  Markup links;
  Markup bodies;
};
/// Returns all the sections below except the header, each under its heading.
[[nodiscard]] Sections sections_html(const Contents& run);

/// Returns the header, with the conclusion, the commit and the totals.
[[nodiscard]] Markup header_html(const Contents& run);
[[nodiscard]] Markup problems_html(const Contents& run);
/// Returns the run's inputs, but only for a run with an `address`.
[[nodiscard]] Markup inputs_html(const Contents& run);
[[nodiscard]] Markup graph_html(const Contents& run);
[[nodiscard]] Markup timeline_html(const Contents& run);
[[nodiscard]] Markup findings_html(const Contents& run);
[[nodiscard]] Markup tests_html(const Contents& run);
[[nodiscard]] Markup benchmarks_html(const Contents& run);
[[nodiscard]] Markup summaries_html(const Contents& run);
[[nodiscard]] Markup annotations_html(const Contents& run);
[[nodiscard]] Markup instances_html(const Contents& run);
/// Returns the logs. With an `address`, a step's log has `data-begin`, and also `data-follow` and
/// `data-offset` while the step runs, or else `data-end`. The numbers are offsets in the job's log.
[[nodiscard]] Markup logs_html(const Contents& run);

/// Returns charts for up to `most_charts` benchmarks that have a history, and a table of the rest.
[[nodiscard]] Markup job_benchmarks_html(const Contents& run, const ReportedJob& job,
                                         std::size_t most_charts, std::size_t most_rows);

/// Draws one benchmark's history, baseline, tolerance and figure as SVG.
[[nodiscard]] Markup trend_html(const history::Comparison& benchmark);
/// Converts lines of a log, with their groups, marks and colours. With `unfolds`, groups that have
/// an error or no end are open.
[[nodiscard]] Markup log_html(std::string_view lines, bool unfolds);
/// Converts a last line that has no line end yet, which the page's script replaces as it grows.
[[nodiscard]] Markup unfinished_line_html(std::string_view line);
/// Renders GitHub's Markdown. Only harmless tags and links to the web remain, and no image is
/// loaded. Text that would take too long to render is shown as it is written.
[[nodiscard]] Markup markdown_html(std::string_view markdown);

}  // namespace heddle::output
