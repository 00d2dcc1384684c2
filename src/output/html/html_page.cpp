#include <array>

#include "output/export/report_formats.h"
#include "output/html/html_pieces.h"
#include "output/html/html_sections.h"
#include "support/base/digest.h"

namespace heddle::output {
namespace {

struct Section {
  std::string_view id;
  std::string_view title;
  Markup (*body)(const Contents&);
};

constexpr const char* kPage = R"(<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'sha256-{}'; img-src data:; base-uri 'none'; form-action 'none'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="referrer" content="no-referrer">
<title>{} · {}</title>
{}
<style>{}</style>
</head>
<body>
<nav><div><a class="brand" href="#top">{}</a>{}</div></nav>
<main>
{}
{}</main>
<footer>Written by heddle {}</footer>
</body>
</html>
)";

constexpr const char* kTabIcon =
    R"(<link rel="icon" href="data:image/svg+xml,%3Csvg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 2 2'%3E%3Ccircle cx='1' cy='1' r='1' fill='{}'/%3E%3C/svg%3E">)";
constexpr const char* kBrand =
    R"(<svg viewBox="0 0 20 20" aria-hidden="true"><path d="M4 2v2.5m0 7V18M10 2v6.5m0 7V18M16 2v2.5m0 7V18"/><circle cx="4" cy="8" r="2"/><circle cx="10" cy="12" r="2"/><circle cx="16" cy="8" r="2"/></svg>heddle)";

std::string_view icon_colour(std::string_view conclusion) {
  const auto tone = tone_class(conclusion);
  if (tone == "good") return "seagreen";
  if (tone == "info") return "royalblue";
  return tone == "bad" ? "crimson" : "goldenrod";
}

}  // namespace

Markup brand_html() {
  return fill(kBrand);
}

Markup tab_icon_html(std::string_view conclusion) {
  return fill(kTabIcon, icon_colour(conclusion));
}

Sections sections_html(const Contents& run) {
  const auto conclusion = name_of(run.view.conclusion());
  const std::array<Section, 11> sections = {{
      {"problems", tone_class(conclusion) == "bad" ? "What broke" : "Needs attention",
       problems_html},
      {"inputs", "Inputs", inputs_html},
      {"jobs", "Jobs", graph_html},
      {"timeline", "Timeline", timeline_html},
      {"findings", "Findings", findings_html},
      {"tests", "Tests", tests_html},
      {"benchmarks", "Benchmarks", benchmarks_html},
      {"summaries", "Summaries", summaries_html},
      {"annotations", "Annotations", annotations_html},
      {"instances", "Instances", instances_html},
      {"logs", "Logs", logs_html},
  }};
  Sections out;
  for (const auto& [id, title, body] : sections) {
    const auto part = body(run);
    if (part.empty()) continue;
    out.links.add(R"(<a href="#{}">{}</a>)", id, title);
    out.bodies.add("<section id=\"{}\"><h2>{}</h2>\n{}</section>\n", id, title, part);
  }
  return out;
}

std::string to_html(const ReportedRun& run) {
  const Contents contents(run);
  const auto sections = sections_html(contents);
  return fill(kPage, to_base64(sha256(style_sheet())), contents.headline(),
              brief(run.view.started.repository), tab_icon_html(name_of(run.view.conclusion())),
              Markup::trusted(style_sheet()), brand_html(), sections.links, header_html(contents),
              sections.bodies, run.version)
      .source();
}

}  // namespace heddle::output
