#include <algorithm>

#include "output/html/html_pieces.h"
#include "output/html/html_sections.h"
#include "results/benchmarks/benchmark_units.h"
#include "workflow/plan/event.h"

namespace heddle::output {
namespace {

using history::Comparison;

constexpr std::size_t kMostCharts = 240;
constexpr std::size_t kMostBenchmarkRows = 2000;
/// The number of charts in a job after which the rest are folded, unless they need attention.
constexpr std::size_t kLeastUnfolded = 6;

constexpr double kLeft = 6;
constexpr double kRight = 310;
constexpr double kTop = 10;
constexpr double kBottom = 84;

/// Returns the figure beyond which the benchmark has regressed, or nullopt if it is not judged.
std::optional<double> limit_of(const Comparison& benchmark) {
  const auto higher_is_better = results::is_higher_better(benchmark.unit);
  if (!higher_is_better || !benchmark.baseline || benchmark.rule.empty()) return std::nullopt;
  return *benchmark.baseline *
         (1 + (*higher_is_better ? -benchmark.tolerance : benchmark.tolerance));
}

class Chart {
 public:
  explicit Chart(const Comparison& benchmark) : benchmark_(benchmark) {
    auto values = benchmark.history;
    if (benchmark.value) values.push_back(*benchmark.value);
    if (const auto baseline = benchmark.baseline) {
      // Noise must not look like a trend, nor a wide tolerance flatten the figures.
      const double reach = std::clamp(benchmark.tolerance, 0.1, 0.5);
      values.insert(values.end(), {*baseline * (1 - reach), *baseline * (1 + reach)});
    }
    if (values.empty()) values.push_back(1);
    const auto [low, high] = std::ranges::minmax(values);
    const double margin = std::max((high - low) * 0.04, high * 0.005);
    low_ = low - margin;
    high_ = high + margin;
  }

  [[nodiscard]] Markup band() const {
    if (!benchmark_.baseline) return {};
    const double baseline = *benchmark_.baseline;
    Markup out;
    if (const auto limit = limit_of(benchmark_)) {
      const double top = y(baseline * (1 + benchmark_.tolerance));
      out.add(
          R"(<rect class="band" y="{}" width="316" height="{}"><title>limit: {}</title></rect>)",
          top, y(baseline * (1 - benchmark_.tolerance)) - top, figure(*limit));
      if (*limit >= low_ && *limit <= high_)
        out.add(R"(<path class="limit" d="M0 {}h316"/>)", y(*limit));
    }
    out.add(R"(<path class="baseline" d="M0 {}h316"/>)", y(baseline));
    return out;
  }

  [[nodiscard]] Markup history() const {
    const auto& history = benchmark_.history;
    Markup line;
    Markup dots;
    for (std::size_t at = 0; at < history.size(); ++at) {
      line.add("{},{} ", x(at), y(history[at]));
      dots.add(R"(<circle cx="{}" cy="{}" r="2"><title>{}: {}</title></circle>)", x(at),
               y(history[at]), run_at(at), figure(history[at]));
    }
    return fill(R"(<polyline points="{}"/>{}<text y="102">{}</text>)", line, dots, run_at(0));
  }

  [[nodiscard]] Markup latest() const {
    auto out = fill(R"(<text class="end" x="316" y="102">{}</text>)",
                    benchmark_.value ? "this run" : "not in this run");
    if (!benchmark_.value) return out;
    const auto& history = benchmark_.history;
    const double height = y(*benchmark_.value);
    if (!history.empty()) {
      out.add(R"(<path class="leap" d="M{} {}L{} {}"/>)", x(history.size() - 1), y(history.back()),
              kRight, height);
    }
    out.add(R"(<circle class="now" cx="{}" cy="{}" r="4.5"><title>this run: {}</title></circle>)",
            kRight, height, figure(*benchmark_.value));
    return out;
  }

 private:
  [[nodiscard]] double x(std::size_t at) const {
    return kLeft + ((kRight - kLeft) * static_cast<double>(at) /
                    static_cast<double>(benchmark_.history.size()));
  }
  [[nodiscard]] double y(double value) const {
    return std::clamp(kBottom - ((value - low_) / (high_ - low_) * (kBottom - kTop)), 0.0,
                      kBottom + 6);
  }
  [[nodiscard]] std::string figure(double value) const {
    return brief(results::format_figure(value, benchmark_.unit));
  }
  [[nodiscard]] std::string run_at(std::size_t at) const {
    return at < benchmark_.runs.size() ? cat("run ", benchmark_.runs[at]) : "";
  }

  const Comparison& benchmark_;
  double low_;
  double high_;
};

std::string figure_of(const Comparison& benchmark, std::optional<double> value) {
  return value ? brief(results::format_figure(*value, benchmark.unit)) : "—";
}

std::string change_of(const Comparison& benchmark) {
  if (!benchmark.value || !benchmark.baseline || *benchmark.baseline <= 0) return "";
  return results::format_change(*benchmark.value, *benchmark.baseline);
}

Markup verdict_of(const Comparison& benchmark) {
  return badge(tone_class(benchmark.verdict), replace_all(benchmark.verdict, "-", " "));
}

Markup caveats_of(const Comparison& benchmark) {
  auto out = fill_if(R"(<p class="caveat">{}</p>)", brief(benchmark.caveat));
  if (benchmark.cases > 1)
    out.add(R"(<p class="caveat">the median of {} duplicate cases</p>)", benchmark.cases);
  return out;
}

Markup chart_card(const Comparison& benchmark) {
  Strings facts = {"baseline " + figure_of(benchmark, benchmark.baseline)};
  if (const auto limit = limit_of(benchmark)) {
    facts.push_back(cat("limit ", results::format_change(*limit, benchmark.baseline.value_or(1)),
                        benchmark.rule == "fixed" ? " (fixed)" : ""));
  }
  if (const auto higher = results::is_higher_better(benchmark.unit))
    facts.push_back(cat(*higher ? "higher" : "lower", " is better"));
  return fill(R"(<figure class="{}"><figcaption><b title="{}">{}</b>{}</figcaption>)"
              R"(<p class="figure">{} <span>{}</span></p>{}<small>{}</small>{}</figure>)",
              tone_class(benchmark.verdict), brief(benchmark.tool), brief(benchmark.name),
              verdict_of(benchmark), figure_of(benchmark, benchmark.value), change_of(benchmark),
              trend_html(benchmark), join(facts, " · "), caveats_of(benchmark));
}

Markup table_row(const Comparison& benchmark) {
  return fill(R"(<tr><td>{}{}</td><td class="number">{}</td><td class="number">{}</td>)"
              R"(<td class="number">{}</td><td>{}</td></tr>)",
              brief(benchmark.name), caveats_of(benchmark), figure_of(benchmark, benchmark.value),
              figure_of(benchmark, benchmark.baseline), change_of(benchmark),
              verdict_of(benchmark));
}

}  // namespace

Markup job_benchmarks_html(const Contents& run, const ReportedJob& job, std::size_t most_charts,
                           std::size_t most_rows) {
  Markup unfolded;
  Markup folded;
  Markup table;
  std::size_t charts = 0;
  std::size_t hidden = 0;
  std::size_t rows = 0;
  for (const auto& benchmark : job.results.benchmarks) {
    if (benchmark.history.empty() || charts == most_charts) {
      if (++rows <= most_rows) table += table_row(benchmark);
    } else if (++charts <= kLeastUnfolded || tone_class(benchmark.verdict) != "calm") {
      unfolded += chart_card(benchmark);
    } else {
      ++hidden;
      folded += chart_card(benchmark);
    }
  }
  auto out = fill_if(R"(<div class="charts">{}</div>)", unfolded);
  if (hidden > 0) {
    out.add(
        R"(<details class="row rest"><summary>{}</summary><div class="charts">{}</div></details>)",
        count_of(hidden, "more chart"), folded);
  }
  if (rows > 0) {
    out.add(
        R"(<details class="row rest"{}><summary>{} without a chart</summary><div class="scrolls">)"
        R"(<table><tr><th>Benchmark</th><th class="number">This run</th><th class="number">)"
        R"(Baseline</th><th class="number">Change</th><th>Verdict</th></tr>{}</table></div>{})"
        "</details>",
        rows <= 20 ? " open" : "", count_of(rows, "benchmark"), table,
        left_out(run, rows - std::min(rows, most_rows), "benchmark"));
  }
  return out;
}

Markup trend_html(const Comparison& benchmark) {
  const Chart chart(benchmark);
  return fill(R"(<svg class="trend" viewBox="0 0 316 106" role="img" aria-label="The trend of {}">)"
              "{}{}{}</svg>",
              brief(benchmark.name), chart.band(), chart.history(), chart.latest());
}

Markup benchmarks_html(const Contents& run) {
  const auto count = [](const ReportedJob& job) { return job.results.benchmarks.size(); };
  const Allowance charts(kMostCharts, run, count);
  const Allowance rows(kMostBenchmarkRows, run, count);
  Markup out;
  for (const auto& job : run.jobs) {
    if (count(job) == 0) continue;
    auto body = job_benchmarks_html(run, job, charts.grant(count(job)), rows.grant(count(job)));
    std::string aside;
    if (const auto& judged = job.row.judged) {
      aside = cat("against ", plan::short_ref(run.view.started.base), " on ", judged->hardware);
      for (const auto& note : judged->notes)
        body.add(R"(<p class="note">{}</p>)", brief(note, 500));
    }
    out += job_card(job, "benchmarks", brief(aside), body);
  }
  if (contains(out.source(), R"(class="band")")) {
    out.add(R"(<p class="note">The dashed line is the baseline, the band is the tolerance, and )"
            "the red line is the limit.</p>");
  }
  return out;
}

}  // namespace heddle::output
