#include <cmark-gfm-core-extensions.h>
#include <cmark-gfm.h>

#include <algorithm>
#include <cstdlib>
#include <memory>

#include "base/files.h"
#include "base/unicode.h"
#include "publish/harmless_html.h"
#include "publish/html_pieces.h"
#include "publish/html_sections.h"

namespace heddle::publish {
namespace {

constexpr std::size_t kMostOfOne = kMebibyte / 8;
constexpr std::size_t kMostOfAll = kMebibyte;

/// Short rows are filled up with cells, so a few kilobytes could ask for millions.
bool tables_are_bounded(std::string_view markdown) {
  std::size_t cells = 0;
  std::size_t widest = 0;
  for (const auto& line : split(markdown, '\n')) {
    const auto bars = static_cast<std::size_t>(std::ranges::count(line, '|'));
    widest = trim(line).empty() ? 0 : std::max(widest, bars);
    cells += widest;
  }
  return cells <= markdown.size();
}

std::size_t size_of_summaries(const Job& job) {
  std::size_t size = 0;
  for (const auto& step : job.ran.steps) {
    for (const auto& summary : step.summaries) size += std::min(summary.size(), kMostOfOne);
  }
  return size;
}

}  // namespace

Markup markdown_html(std::string_view markdown) {
  const auto text = valid_text(normalize_text(markdown));
  // Raw HTML passes here, since all that comes out goes through `harmless_html`.
  constexpr int kOptions = CMARK_OPT_UNSAFE;
  cmark_gfm_core_extensions_ensure_registered();
  const std::unique_ptr<cmark_parser, decltype(&cmark_parser_free)> parser(
      cmark_parser_new(kOptions), cmark_parser_free);
  auto extensions = words("strikethrough autolink tasklist");
  if (tables_are_bounded(text)) extensions.emplace_back("table");
  for (const auto& name : extensions)
    cmark_parser_attach_syntax_extension(parser.get(), cmark_find_syntax_extension(name.c_str()));
  cmark_parser_feed(parser.get(), text.data(), text.size());
  const std::unique_ptr<cmark_node, decltype(&cmark_node_free)> document(
      cmark_parser_finish(parser.get()), cmark_node_free);
  const std::unique_ptr<char, void (*)(void*)> html(
      cmark_render_html(document.get(), kOptions, cmark_parser_get_syntax_extensions(parser.get())),
      std::free);
  // A long link that is defined once can be used thousands of times.
  return harmless_html(std::string_view(html.get()).substr(0, (16 * text.size()) + 4096));
}

Markup summaries_html(const Contents& run) {
  const Allowance allowance(kMostOfAll, run, size_of_summaries);
  Markup out;
  for (const auto& job : run.jobs) {
    auto room = allowance.grant(size_of_summaries(job));
    std::size_t omitted = 0;
    Markup body;
    for (const auto& step : job.ran.steps) {
      for (const std::string_view summary : step.summaries) {
        const auto shown = summary.substr(0, std::min(room, kMostOfOne));
        room -= shown.size();
        omitted += summary.size() - shown.size();
        body += fill_if(R"(<section class="prose">{}</section>)", markdown_html(shown));
      }
    }
    if (omitted > 0) {
      body.add(R"(<p class="note">Not shown: {}. The run's journal has all.</p>)",
               format_size(omitted));
    }
    if (!body.empty()) out += job_card(job, "summaries", "", body);
  }
  return out;
}

}  // namespace heddle::publish
