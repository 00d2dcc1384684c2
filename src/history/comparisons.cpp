#include "history/comparisons.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <tuple>

#include "results/benchmarks/benchmark_units.h"
#include "results/benchmarks/regression.h"
#include "support/base/units.h"

namespace heddle::history {
namespace {

struct Point {
  const JobEntry* job;
  const Figure* figure;
};

std::string name_of(const auto& benchmark) {
  return cat(benchmark.tool, '\n', benchmark.name, '\n', benchmark.unit);
}

/// Returns the figure that stands for a commit: the median of its most trustworthy figures.
Point representative(std::span<Point> runs) {
  const auto doubt = [](const Point& point) {
    return std::pair(point.figure->change == "regression", !point.figure->is_sound);
  };
  std::ranges::sort(runs, {}, [&](const Point& point) {
    return std::tuple(doubt(point), point.figure->measured.value, point.job->run);
  });
  const auto best = std::ranges::count(runs, doubt(runs[0]), doubt);
  const auto middle = runs[static_cast<std::size_t>(best - 1) / 2];
  // A rerun that has passed with much the same figure does not clear a regression.
  constexpr double kSimilarWithin = 0.02;
  const auto regression = std::ranges::find_if(runs, [&](const Point& point) {
    return point.figure->change == "regression" &&
           std::abs((point.figure->measured.value / middle.figure->measured.value) - 1) <
               kSimilarWithin;
  });
  return middle.figure->change == "regression" || regression == runs.end() ? middle : *regression;
}

std::vector<Point> one_per_commit(std::vector<Point> points) {
  std::vector<Point> chosen;
  for (auto first = points.begin(); first != points.end();) {
    const auto& commit = first->job->commit;
    const auto end = std::find_if(first + 1, points.end(), [&](const Point& point) {
      return commit.empty() || point.job->commit != commit;
    });
    chosen.push_back(representative({std::exchange(first, end), end}));
  }
  return chosen;
}

/// Sets the benchmark's `history` and `runs`, and returns the same figures for judging it. Figures
/// with a caveat count only if there are too few others: some GPUs always throttle.
std::vector<results::PastFigure> add_history(Comparison& benchmark,
                                             std::vector<Point> of_all_runs) {
  auto points = one_per_commit(std::move(of_all_runs));
  const auto is_sound = [](const Point& point) { return point.figure->is_sound; };
  const auto sound = static_cast<std::size_t>(std::ranges::count_if(points, is_sound));
  if (sound >= results::kLeastHistory || sound * 2 >= points.size())
    std::erase_if(points, std::not_fn(is_sound));
  points.resize(std::min(points.size(), results::kMostHistory));
  std::ranges::reverse(points);
  std::vector<results::PastFigure> figures;
  for (const auto& [job, figure] : points) {
    benchmark.history.push_back(figure->measured.value);
    benchmark.runs.push_back(job->run);
    figures.push_back({figure->measured.value, figure->change});
  }
  return figures;
}

}  // namespace

void compare(std::vector<Comparison>& benchmarks, const std::vector<JobEntry>& past) {
  std::map<std::string, std::vector<Point>> points;
  for (const auto& job : past) {
    for (const auto& figure : job.figures)
      points[name_of(figure.measured)].push_back({&job, &figure});
  }
  for (auto& each : benchmarks) {
    auto earlier = points.extract(name_of(each));
    if (earlier.empty() || !each.value) continue;
    const auto history = results::without_changes(add_history(each, std::move(earlier.mapped())));
    const auto verdict =
        results::judge_figure(each.value.value_or(0), each.unit, history, benchmarks.size());
    each.verdict = verdict.verdict;
    each.rule = verdict.rule;
    each.baseline = verdict.baseline;
    each.tolerance = verdict.tolerance;
  }
  for (auto& [name, earlier] : points) {
    if (earlier[0].job != past.data()) continue;
    const auto& last = earlier[0].figure->measured;
    benchmarks.push_back({last.tool, last.name, last.unit, std::nullopt, last.value, "missing"});
    add_history(benchmarks.back(), std::move(earlier));
  }
  const auto order = words("regression missing improvement");
  std::ranges::stable_sort(benchmarks, {}, [&](const Comparison& each) {
    return std::ranges::find(order, each.verdict) - order.begin();
  });
}

std::string describe(const Comparison& benchmark) {
  const auto figure = [&](double value) { return results::format_figure(value, benchmark.unit); };
  const double baseline = benchmark.baseline.value_or(0);
  if (!benchmark.value) return cat(benchmark.name, ": it was ", figure(baseline));
  auto text = cat(benchmark.name, ": ", figure(*benchmark.value));
  if (baseline > 0)
    text +=
        cat(", ", results::format_change(*benchmark.value, baseline), " from ", figure(baseline));
  if (benchmark.verdict == "regression")
    text += cat(" (the limit is ", with_decimals(benchmark.tolerance * 100, 1), "%)");
  if (benchmark.cases > 1) text += cat("; the median of ", benchmark.cases, " duplicate cases");
  return benchmark.caveat.empty() ? text : cat(text, "; ", benchmark.caveat);
}

std::size_t count_verdicts(const std::vector<Comparison>& benchmarks, std::string_view verdict) {
  return static_cast<std::size_t>(std::ranges::count(benchmarks, verdict, &Comparison::verdict));
}

}  // namespace heddle::history
