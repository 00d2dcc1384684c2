#include "results/tests/test_collector.h"

#include <algorithm>
#include <cmath>

#include "results/format/report_text.h"
#include "support/base/units.h"

namespace heddle::results {
namespace {

constexpr std::size_t kLongestMessage = 2048;
/// One more test than a job keeps, so that the job reports that it has left some out.
constexpr std::size_t kMostUnnamed = 100'001;
/// The limit on each list in the results, needed because a document is read all at once. It is well
/// above what a job keeps, so the job still reports that it has left entries out.
constexpr std::size_t kMostHeld = 200'000;

protocol::Finding run_finding(const std::string& tool, std::string kind, std::string message) {
  return {std::string(protocol::kTestRun), tool, std::move(kind), "warning", std::move(message)};
}

}  // namespace

void TestCollector::add(protocol::TestCase test, protocol::Results& into) {
  if (test.status == "skipped") {
    ++skipped_;
  } else if (test.status == "unsupported") {
    ++unsupported_;
  } else {
    ++ran_;
    failed_ += test.status == "failed" ? 1U : 0U;
  }
  if (into.tests.size() >= kMostHeld * (test.status == "failed" ? 2 : 1)) return;
  test.tool = tool_;
  test.message = test.status == "passed" ? "" : std::string(trim(test.message));
  into.tests.push_back(std::move(test));
}

void TestCollector::add_unnamed(const std::string& status, std::size_t count,
                                protocol::Results& into) {
  for (; count > 0 && unnamed_ < kMostUnnamed; --count, ++unnamed_) add({.status = status}, into);
  if (count > 0 && status != "skipped") ++ran_;
}

void TestCollector::add_time(std::string name, double seconds, protocol::Results& into) {
  ++ran_;
  add_figure({tool_, std::move(name), "s", seconds}, into);
}

void TestCollector::finish(protocol::Results& into) {
  if (ran_ == 0 && unsupported_ > 0) {
    into.findings.push_back(
        run_finding(tool_, "all-unsupported", "no test ran: every case was unsupported"));
  } else if (ran_ == 0 && skipped_ > 0) {
    into.findings.push_back(run_finding(tool_, "no-tests", "no test ran: all were skipped"));
  } else if (ran_ == 0) {
    add_no_tests(into);
  }
  ran_ = failed_ = skipped_ = unsupported_ = 0;
}

void TestCollector::add_no_tests(protocol::Results& into) const {
  into.findings.push_back(
      run_finding(tool_, "no-tests", "no test ran: none was found, or a filter matched none"));
}

void add_figure(protocol::Measurement figure, protocol::Results& into) {
  if (std::isfinite(figure.value) && figure.value > 0) {
    if (into.benchmarks.size() < kMostHeld) into.benchmarks.push_back(std::move(figure));
    return;
  }
  if (into.findings.size() >= kMostHeld) return;
  const auto what = std::isnan(figure.value) ? "no number" : expr::Value(figure.value).to_string();
  auto finding = input_finding("no-figure", cat("the benchmark \"", figure.name, "\" gave ", what,
                                                ", so it cannot be compared"));
  finding.tool = figure.tool;
  into.findings.push_back(std::move(finding));
}

bool add_line(std::string& message, std::string_view line) {
  if (message.size() >= kLongestMessage) return false;
  if (!message.empty()) message += '\n';
  message += line.substr(0, kLongestMessage);
  return true;
}

bool set_place(protocol::TestCase& test, std::string_view place) {
  const auto colon = place.rfind(':');
  if (colon == 0 || colon == std::string_view::npos) return false;
  const auto line = parse_unsigned(place.substr(colon + 1));
  if (!line || *line > 1'000'000'000) return false;
  test.file = place.substr(0, colon);
  test.line = static_cast<int>(*line);
  return true;
}

double number_in(std::string_view text) {
  return trim(text).empty() ? std::nan("") : expr::parse_number(text);
}

double number_of(const expr::Value& value) {
  return value.is_number() ? value.to_number() : number_in(value.string());
}

std::optional<double> duration_in(std::string_view text) {
  const double number = number_in(text);
  return std::isfinite(number) && number >= 0 ? std::optional(number) : std::nullopt;
}

std::optional<double> in_seconds(double amount, std::string_view unit) {
  if (unit == "s") return amount;
  if (unit == "ms") return amount / 1e3;
  if (unit == "us" || unit == "µs") return amount / 1e6;
  if (unit == "ns") return amount / 1e9;
  if (unit == "ps") return amount / 1e12;
  return std::nullopt;
}

std::string_view without_test_number(std::string_view line) {
  const auto digits =
      static_cast<std::size_t>(std::ranges::find_if_not(line, is_digit) - line.begin());
  return digits > 0 && line.substr(digits).starts_with(": ") ? line.substr(digits + 2) : line;
}

}  // namespace heddle::results
