#include <cmark-gfm-core-extensions.h>
#include <cmark-gfm.h>

#include <algorithm>
#include <cstdlib>
#include <memory>

#include "output/html/html_pieces.h"
#include "output/html/html_sanitizer.h"
#include "output/html/html_sections.h"
#include "support/base/unicode.h"
#include "support/os/files.h"

namespace heddle::output {
namespace {

constexpr std::size_t kMostOfOne = kMebibyte / 8;
constexpr std::size_t kMostOfAll = kMebibyte;

/// Whether `markdown` is cheap enough to render. A few kilobytes can cost cmark minutes or
/// gigabytes: by deep nesting, by a wide table whose short rows are filled up, or by a long link
/// that is defined once and used often.
bool is_affordable(std::string_view markdown) {
  constexpr std::size_t kMostColumnsOrLevels = 256;
  const auto count = [](std::string_view text, char c) {
    return static_cast<std::size_t>(std::ranges::count(text, c));
  };
  std::size_t cells = 0;
  std::size_t widest = 0;
  std::size_t definition = 0;
  std::size_t longest_definition = 0;
  for (const auto& line : split(markdown, '\n')) {
    const auto margin = line.substr(0, line.find_first_not_of(" \t>-+*.)0123456789"));
    if (trim(line).empty()) widest = definition = 0;
    widest = std::max(widest, count(line, '|'));
    cells += widest;
    if (definition > 0 || contains(line, "]:")) definition += line.size();
    longest_definition = std::max(longest_definition, definition);
    if (std::max(widest, count(margin, '>') + count(margin, ' ') + count(margin, '\t')) >
        kMostColumnsOrLevels)
      return false;
  }
  return cells <= markdown.size() && longest_definition * count(markdown, '[') <= 32 * kMebibyte;
}

std::size_t size_of_summaries(const ReportedJob& job) {
  std::size_t size = 0;
  for (const auto& step : job.ran.steps) {
    for (const auto& summary : step.summaries) size += std::min(summary.size(), kMostOfOne);
  }
  return size;
}

}  // namespace

Markup markdown_html(std::string_view markdown) {
  const auto text = valid_text(normalize_text(markdown));
  if (!is_affordable(text)) return fill("<pre>{}</pre>", text);
  // Raw HTML is allowed here, since the whole result goes through `sanitized_html`.
  constexpr int kOptions = CMARK_OPT_UNSAFE;
  cmark_gfm_core_extensions_ensure_registered();
  const std::unique_ptr<cmark_parser, decltype(&cmark_parser_free)> parser(
      cmark_parser_new(kOptions), cmark_parser_free);
  for (const char* name : {"table", "strikethrough", "autolink", "tasklist"})
    cmark_parser_attach_syntax_extension(parser.get(), cmark_find_syntax_extension(name));
  cmark_parser_feed(parser.get(), text.data(), text.size());
  const std::unique_ptr<cmark_node, decltype(&cmark_node_free)> document(
      cmark_parser_finish(parser.get()), cmark_node_free);
  const std::unique_ptr<char, void (*)(void*)> html(
      cmark_render_html(document.get(), kOptions, cmark_parser_get_syntax_extensions(parser.get())),
      std::free);
  const std::string_view rendered = html.get();
  if (rendered.size() > (16 * text.size()) + 4096) return fill("<pre>{}</pre>", text);
  return sanitized_html(rendered);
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

}  // namespace heddle::output
