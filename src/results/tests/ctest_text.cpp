#include <cmath>
#include <map>
#include <set>
#include <utility>

#include "results/format/report_text.h"
#include "results/tests/test_formats.h"
#include "support/base/text.h"

namespace heddle::results {
namespace {

/// Returns the offset of the "***" or the three spaces before the verdict, or `kNotFound`.
std::size_t verdict_mark_in(std::string_view text) {
  auto mark = text.find(".   Passed");
  if (mark != kNotFound) ++mark;
  for (const auto* word : {"Failed", "Not Run", "Skipped", "Timeout", "Exception", "Bad"})
    mark = std::min(mark, text.find(cat("***", word)));
  return mark;
}

/// Reads " 3/12 Test  #3: NAME .......***Failed    0.01 sec". The name of a signal may follow the
/// dots, as in "...Subprocess aborted***Exception:".
std::optional<protocol::TestCase> verdict_in(std::string_view line) {
  const auto hash = line.find('#', line.starts_with('#') ? 1 : 0);
  const auto colon = line.find(": ", hash);
  if (colon == kNotFound || !all_digits(line.substr(hash + 1, colon - hash - 1)))
    return std::nullopt;
  const auto lead = trim(line.substr(0, hash));
  if (!lead.ends_with("Test") && !lead.ends_with("MemCheck")) return std::nullopt;

  const auto rest = line.substr(colon + 2);
  const auto mark = verdict_mark_in(rest);
  const auto name_end = rest.rfind(" .", mark);
  if (mark == kNotFound || name_end == kNotFound) return std::nullopt;
  protocol::TestCase test{.name = std::string(rest.substr(0, name_end)), .status = "failed"};
  const auto dots_end = std::min(rest.find_first_not_of('.', name_end + 1), mark);
  const auto signal = rest.substr(dots_end, mark - dots_end);
  auto verdict = rest.substr(mark + 3);
  if (verdict.ends_with(" sec")) {
    verdict.remove_suffix(4);
    const auto number = verdict.rfind(' ') + 1;
    test.seconds = duration_in(verdict.substr(number));
    verdict = trim(verdict.substr(0, number));
  }
  if (verdict.starts_with("Passed")) test.status = "passed";
  if (verdict.starts_with("Skipped") || verdict == "Not Run (Disabled)") test.status = "skipped";
  test.message = contains(verdict, "(Disabled)")
                     ? "disabled"
                     : trim(without_prefix(without_prefix(verdict, "Failed"), "Skipped"));
  if (!signal.empty()) test.message = cat(test.message, ' ', signal);
  return test;
}

/// Returns the 12 in " 3/12 Test", or NaN if the line has no total.
double total_in(std::string_view verdict) {
  const auto lead = verdict.substr(0, verdict.find('#'));
  const auto total = lead.substr(lead.rfind('/') + 1);
  return number_in(total.substr(0, total.find(' ')));
}

/// Whether `line` is CTest's own, and so ends the output of a failed test.
bool ends_output(std::string_view line) {
  const auto parts = words(line.substr(0, 64));
  return contains(line, "% tests passed") ||
         (parts.size() >= 2 && among(parts[0], "Start test") && is_digit(parts[1][0]));
}

class CTestReader final : public LineReader {
 public:
  void take(const Line& line, protocol::Results& into) override {
    const auto text = trim(bare_line(line.text).text);
    if (in_failed_list_ && take_listed(text, into)) return;
    in_failed_list_ = text == "The following tests FAILED:";
    if (auto test = verdict_in(line.text)) {
      release(into);
      announced_ = std::fmax(announced_, total_in(line.text));
      note_end(leading_count(past(text, "#")));
      held_ = std::move(test);
      if (held_->status != "failed") release(into);
      return;
    }
    follow_runs(text, into);
    if (line.text.starts_with("No tests were found!!!")) {
      run_.add_no_tests(into);
    } else if (held_ && (in_failed_list_ || ends_output(line.text) ||
                         !add_line(held_->message, line.text))) {
      release(into);
    }
  }

  [[nodiscard]] bool is_inside() const override { return held_ || in_failed_list_; }

  void finish(protocol::Results& into) override {
    release(into);
    while (!running_.empty()) fail_oldest_run(into);
    // Scripts often filter out the lines of passed tests, so only a complete list can show that no
    // test ran.
    if (run_.size() > 0 && static_cast<double>(run_.size()) >= announced_) run_.finish(into);
  }

 private:
  static constexpr std::size_t kMostRuns = 64;
  static constexpr std::size_t kMostRunning = 4096;
  static constexpr std::size_t kMostFailedNames = 100'000;

  /// Tracks the started tests. A test counts as failed if CTest prints neither its verdict nor the
  /// totals.
  void follow_runs(std::string_view text, protocol::Results& into) {
    if (text.starts_with("Test project ")) {
      if (running_.size() == kMostRuns) fail_oldest_run(into);
      running_.emplace_back();
      after_totals_ = false;
    } else if (running_.empty()) {
      return;
    } else if (text.starts_with("Start ") && all_digits(trim(up_to(text.substr(6), ": ")))) {
      if (running_.back().size() < kMostRunning)
        running_.back()[leading_count(trim(text.substr(6)))] = clipped(past(text, ": "));
      after_totals_ = false;
    } else if (contains(text, "% tests passed") || text.starts_with("Total Test time")) {
      if (!std::exchange(after_totals_, true)) running_.pop_back();
    }
  }

  void note_end(int number) {
    after_totals_ = false;
    for (auto run = running_.rbegin(); run != running_.rend() && run->erase(number) == 0;) ++run;
  }

  void fail_oldest_run(protocol::Results& into) {
    for (auto& [number, name] : running_.front())
      add({.name = std::move(name), .status = "failed", .message = "CTest ended during this test"},
          into);
    running_.erase(running_.begin());
  }

  /// Reads "2 - NAME (Timeout)" in the list of failed tests, which is all that `ctest | tail`
  /// leaves of a test.
  bool take_listed(std::string_view text, protocol::Results& into) {
    const auto rest = past(text, " - ");
    const auto open = rest.rfind(" (");
    if (!all_digits(up_to(text, " - ")) || open == kNotFound) return false;
    if (const auto name = rest.substr(0, open); !failed_names_.contains(hash_(name))) {
      add({.name = std::string(name),
           .status = "failed",
           .message = std::string(up_to(rest.substr(open + 2), ")"))},
          into);
    }
    return true;
  }

  void add(protocol::TestCase test, protocol::Results& into) {
    if (test.status == "failed" && failed_names_.size() < kMostFailedNames)
      failed_names_.insert(hash_(test.name));
    run_.add(std::move(test), into);
  }

  void release(protocol::Results& into) {
    if (held_) add(std::move(*held_), into);
    held_.reset();
  }

  TestCollector run_{"ctest"};
  double announced_ = 0;
  /// A test that failed, whose output may follow.
  std::optional<protocol::TestCase> held_;
  /// For each CTest run that has printed no totals yet, the names of its unfinished tests by
  /// number. There can be several runs, because a test can itself run CTest.
  std::vector<std::map<int, std::string>> running_;
  bool after_totals_ = false;
  bool in_failed_list_ = false;
  std::hash<std::string_view> hash_;
  std::set<std::size_t> failed_names_;
};

}  // namespace

TextFormat ctest_format() {
  return {{".   Passed", "***Failed", "***Not Run", "***Skipped", "***Timeout", "***Exception",
           "***Bad", "were found!!!", "Test project ", "  Start ", "% tests passed",
           "Total Test time", "tests FAILED:"},
          make<CTestReader>};
}

}  // namespace heddle::results
