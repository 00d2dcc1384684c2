#include "output/html/html_pieces.h"

#include <algorithm>

#include "support/base/units.h"
#include "support/os/files.h"

namespace heddle::output {
namespace {

std::string_view glyph_of(std::string_view status) {
  if (status == "success") return "m4.8 8.2 2.2 2.2 4.2-4.6";
  if (status == "failure") return "m5.5 5.5 5 5m0-5-5 5";
  if (status == "timed out") return "M8 4.5V8l2.4 1.6";
  if (status == "running") return "M4.6 8h.1M8 8h.1m3.2 0h.1";
  if (status == "waiting") return "M6.3 5.3v5.4m3.4-5.4v5.4";
  if (status == "cancelled") return "m5.5 10.5 5-5";
  return status == "skipped" ? "M5 8h6" : "M8 4.5v4m0 2.9v.1";
}

std::vector<std::size_t> requests_of(const Contents& run,
                                     std::size_t (*request)(const ReportedJob&)) {
  std::vector<std::size_t> requests(run.jobs.size());
  std::ranges::transform(run.jobs, requests.begin(), request);
  return requests;
}

}  // namespace

std::string_view tone_class(std::string_view state) {
  if (among(state, "success passed improvement")) return "good";
  if (among(state, "failure failed lost regression error") || state == "timed out") return "bad";
  if (among(state, "running new notice")) return "info";
  return among(state, "skipped unsupported unchanged not-judged") ? "calm" : "warn";
}

Markup status_icon(std::string_view status, double x, double y) {
  return fill(R"(<svg class="icon {}" x="{}" y="{}" width="16" height="16" viewBox="0 0 16 16" )"
              R"(role="img" aria-label="{}"><circle cx="8" cy="8" r="8"/><path d="{}"/></svg>)",
              tone_class(status), x, y, status, glyph_of(status));
}

Markup badge(std::string_view tone, std::string_view text) {
  return text.empty() ? Markup() : fill(R"(<span class="badge {}">{}</span>)", tone, brief(text));
}

Markup job_card(const ReportedJob& job, std::string_view id, const Markup& aside,
                const Markup& body) {
  return fill(R"(<article class="card" id="{}-{}"><header>{}<h3><a href="#{}">{}</a></h3>)"
              R"(<span class="aside">{}</span></header>{}</article>)"
              "\n",
              job.anchor(), id, status_icon(job.icon_status()), job.anchor(), brief(job.row.title),
              aside, body);
}

Markup left_out(const Contents& run, std::size_t count, std::string_view noun) {
  if (count == 0) return {};
  return fill(R"(<p class="note">Not shown: {}. <code>heddle show {} --json</code> has all.</p>)",
              count_of(count, cat("more ", noun)), run.view.started.run);
}

std::string format_size(std::size_t bytes) {
  return bytes < kMebibyte ? cat((bytes + 1023) / 1024, " KiB") : format_bytes(bytes);
}

Allowance::Allowance(std::size_t total, std::vector<std::size_t> requests) : each_(total) {
  std::ranges::sort(requests);
  for (std::size_t at = 0; at < requests.size(); ++at) {
    const auto share = total / (requests.size() - at);
    if (requests[at] > share) {
      each_ = std::max<std::size_t>(share, 1);
      return;
    }
    total -= requests[at];
  }
}

Allowance::Allowance(std::size_t total, const Contents& run,
                     std::size_t (*request)(const ReportedJob&))
    : Allowance(total, requests_of(run, request)) {}

}  // namespace heddle::output
