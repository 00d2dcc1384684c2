#include <algorithm>

#include "output/html/html_pieces.h"
#include "output/html/html_sections.h"
#include "support/base/clock.h"
#include "support/os/files.h"
#include "workflow/plan/event.h"

namespace heddle::output {
namespace {

constexpr std::size_t kMostFindings = 300;
constexpr std::size_t kMostFrames = 24;
constexpr std::size_t kMostFailedTests = 300;
constexpr std::size_t kMostOtherTests = 2000;
/// The number of findings and of failed tests in each job that start unfolded.
constexpr std::size_t kMostOpen = 3;
constexpr std::size_t kLongestDetails = 3000;

Markup stack_html(const std::vector<protocol::StackFrame>& stack) {
  Markup frames;
  for (std::size_t at = 0; at < std::min(stack.size(), kMostFrames); ++at) {
    const auto& frame = stack[at];
    frames.add(
        "<li{}><span>{}</span><span>{}</span></li>",
        Markup::trusted(frame.own ? R"( class="own" title="In your own code")" : ""),
        frame.function.empty() ? "?" : brief(frame.function, 200),
        brief(frame.file.empty() ? file_name(frame.module) : place_of(frame.file, frame.line),
              200));
  }
  if (stack.size() > kMostFrames)
    frames.add("<li><span>and {} more</span></li>", stack.size() - kMostFrames);
  return fill_if(R"(<ol class="stack">{}</ol>)", frames);
}

Markup finding_html(const history::FindingRow& row, bool may_open) {
  const auto& finding = row.finding;
  const bool is_unchecked = finding.kind == protocol::kNotChecked;
  auto tags = badge(row.age == "new" ? "info" : "calm", is_unchecked ? "" : row.age);
  if (finding.count > 1) tags += badge("calm", cat("×", finding.count));
  auto body = stack_html(finding.stack);
  body += fill_if("<pre>{}</pre>", brief(finding.details, kLongestDetails));
  if (is_unchecked) body.add("<p>The code may have faults that this tool would have found.</p>");
  body += fill_if(R"(<p class="source">Seen in {}</p>)", brief(row.source));
  const bool open = is_unchecked || (may_open && finding.level == "error" && row.age != "known");
  return fill(
      R"(<details class="row{}"{}><summary>{}<span class="what"><b>{}</b> )"
      R"(<small>{} · {}</small></span>{}{}</summary><div>{}</div></details>)",
      is_unchecked ? " blind" : "", open ? " open" : "",
      is_unchecked ? badge("warn", "not checked") : badge(tone_class(finding.level), finding.level),
      brief(finding.message, 500), brief(finding.tool), brief(finding.kind), tags,
      fill_if(R"(<code class="place">{}</code>)", brief(history::place_of(finding))), body);
}

bool is_notable(const history::TestRow& row) {
  return row.flaky || row.test.status == "failed";
}

std::size_t count_notable(const ReportedJob& job) {
  return static_cast<std::size_t>(std::ranges::count_if(job.results.tests, is_notable));
}

std::string time_of(const protocol::TestCase& test) {
  return test.seconds ? format_duration(*test.seconds) : "";
}

Markup notable_test(const history::TestRow& row, bool may_open) {
  const auto& test = row.test;
  auto body = fill_if("<pre>{}</pre>", brief(test.message, kLongestDetails));
  if (row.flaky) body.add("<p>It has both passed and failed on this commit.</p>");
  body += fill_if(R"(<p class="source">Seen in {}</p>)", brief(row.source));
  return fill(R"(<details class="row"{}><summary>{}<span class="what"><b>{}</b> <small>{} {})"
              R"(</small></span>{}{}</summary><div>{}</div></details>)",
              may_open && !test.message.empty() ? " open" : "",
              badge(tone_class(test.status), test.status), brief(test.name), brief(test.tool),
              fill_if("· {}", time_of(test)), badge("warn", row.flaky ? "flaky" : ""),
              fill_if(R"(<code class="place">{}</code>)", brief(place_of(test.file, test.line))),
              body);
}

Markup other_tests(const Contents& run, const std::vector<const history::TestRow*>& others,
                   std::string_view noun, std::size_t most) {
  if (others.empty()) return {};
  Markup rows;
  for (std::size_t at = 0; at < most; ++at) {
    const auto& test = others[at]->test;
    rows.add(R"(<tr><td>{}</td><td>{}{}</td><td class="number">{}</td></tr>)",
             badge(tone_class(test.status), test.status), brief(test.name),
             fill_if(" <small>{}</small>", brief(first_line(test.message), 200)), time_of(test));
  }
  return fill(R"(<details class="row rest"><summary>{}</summary>)"
              R"(<table class="tests">{}</table>{}</details>)",
              count_of(others.size(), noun), rows, left_out(run, others.size() - most, "test"));
}

Markup share_bar(const history::TestCounts& counts) {
  const auto rest = counts.skipped + counts.unsupported;
  const auto all = static_cast<double>(counts.failed + counts.passed + rest);
  // One failure among thousands must still show.
  const double failed =
      counts.failed == 0 ? 0 : std::max(3.0, 100 * static_cast<double>(counts.failed) / all);
  return fill(R"(<svg class="share" aria-hidden="true"><rect class="good" width="{}%"/>)"
              R"(<rect class="bad" width="{}%"/></svg>)",
              100 - (100 * static_cast<double>(rest) / std::max(all, 1.0)), failed);
}

}  // namespace

Markup findings_html(const Contents& run) {
  const Allowance allowance(kMostFindings, run,
                            [](const ReportedJob& job) { return job.results.findings.size(); });
  Markup out;
  for (const auto& job : run.jobs) {
    const auto& results = job.results;
    if (results.findings.empty() && results.checked.empty()) continue;
    std::vector<const history::FindingRow*> rows;
    rows.reserve(results.findings.size());
    for (const auto& row : results.findings) rows.push_back(&row);
    std::ranges::stable_partition(
        rows, [](const auto* row) { return row->finding.kind == protocol::kNotChecked; });
    const auto shown = allowance.grant(rows.size());
    Markup body;
    for (std::size_t at = 0; at < shown; ++at) body += finding_html(*rows[at], at < kMostOpen);
    body += left_out(run, rows.size() - shown, "finding");

    Strings aside = {rows.empty() ? "no findings" : count_of(rows.size(), "finding")};
    if (!results.checked.empty()) aside.push_back("checked by " + join(results.checked));
    if (const auto& judged = job.row.judged; judged && judged->base_run != 0)
      aside.push_back(
          cat("against run ", judged->base_run, " of ", plan::short_ref(run.view.started.base)));
    out += job_card(job, "findings", brief(join(aside, " · ")), body);
  }
  return out;
}

Markup tests_html(const Contents& run) {
  const Allowance for_notable(kMostFailedTests, run, count_notable);
  const Allowance for_others(kMostOtherTests, run, [](const ReportedJob& job) {
    return job.results.tests.size() - count_notable(job);
  });
  std::vector<const ReportedJob*> jobs;
  for (const auto& job : run.jobs) {
    if (!job.results.tests.empty()) jobs.push_back(&job);
  }
  std::ranges::stable_sort(jobs, {}, [](const ReportedJob* job) {
    return std::pair(job->results.counts.failed == 0, job->results.counts.flaky == 0);
  });
  Markup out;
  for (const auto* each : jobs) {
    const auto& job = *each;
    std::vector<const history::TestRow*> notable;
    std::vector<const history::TestRow*> others;
    for (const auto& row : job.results.tests) (is_notable(row) ? notable : others).push_back(&row);
    std::ranges::stable_partition(notable,
                                  [](const auto* row) { return row->test.status == "failed"; });
    std::ranges::stable_partition(others,
                                  [](const auto* row) { return row->test.status != "passed"; });
    const auto shown = for_notable.grant(notable.size());
    Markup body;
    for (std::size_t at = 0; at < shown; ++at) body += notable_test(*notable[at], at < kMostOpen);
    body += left_out(run, notable.size() - shown, "failed or flaky test");
    body += other_tests(run, others, notable.empty() ? "test" : "other test",
                        for_others.grant(others.size()));
    const auto& counts = job.results.counts;
    out += job_card(job, "tests", fill("{}{}", counts.describe(), share_bar(counts)), body);
  }
  return out;
}

}  // namespace heddle::output
