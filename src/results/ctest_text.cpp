#include <cmath>

#include "base/text.h"
#include "results/test_readers.h"

namespace heddle::results {
namespace {

/// Reads " 3/12 Test  #3: NAME .......***Failed    0.01 sec".
std::optional<protocol::TestCase> verdict_in(std::string_view line) {
  const auto hash = line.find('#');
  const auto colon = line.find(": ", hash);
  if (colon == kNotFound || !all_digits(line.substr(hash + 1, colon - hash - 1)))
    return std::nullopt;
  const auto lead = trim(line.substr(0, hash));
  if (!lead.ends_with("Test") && !lead.ends_with("MemCheck")) return std::nullopt;

  const auto rest = line.substr(colon + 2);
  const auto mark = std::min(rest.find(".***"), rest.find(".   Passed"));
  const auto name_end = rest.rfind(' ', mark);
  if (mark == kNotFound || name_end == kNotFound) return std::nullopt;
  protocol::TestCase test{.name = std::string(rest.substr(0, name_end)), .status = "failed"};
  auto verdict = rest.substr(mark + 4);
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
  return test;
}

/// The 12 of " 3/12 Test", or NaN.
double total_in(std::string_view verdict) {
  const auto lead = verdict.substr(0, verdict.find('#'));
  const auto total = lead.substr(lead.rfind('/') + 1);
  return number_in(total.substr(0, total.find(' ')));
}

/// Whether CTest speaks again, after the output of a test that failed.
bool ends_output(std::string_view line) {
  const auto parts = words(line.substr(0, 64));
  return contains(line, "% tests passed") ||
         (parts.size() >= 2 && among(parts[0], "Start test") && is_digit(parts[1][0]));
}

class CTestReader final : public LineReader {
 public:
  void take(const Line& line, protocol::Results& into) override {
    if (auto test = verdict_in(line.text)) {
      release(into);
      announced_ = std::fmax(announced_, total_in(line.text));
      held_ = std::move(test);
      if (held_->status != "failed") release(into);
    } else if (line.text.starts_with("No tests were found!!!")) {
      run_.add_no_tests(into);
    } else if (held_ && (ends_output(line.text) || !add_line(held_->message, line.text))) {
      release(into);
    }
  }

  [[nodiscard]] bool is_inside() const override { return held_.has_value(); }

  void finish(protocol::Results& into) override {
    release(into);
    // Scripts often drop the lines of tests that passed, so a part says nothing of the whole.
    if (run_.size() > 0 && static_cast<double>(run_.size()) >= announced_) run_.finish(into);
  }

 private:
  void release(protocol::Results& into) {
    if (held_) run_.add(std::move(*held_), into);
    held_.reset();
  }

  TestRun run_{"ctest"};
  double announced_ = 0;
  /// A test that failed, whose output may follow.
  std::optional<protocol::TestCase> held_;
};

}  // namespace

TextFormat ctest_format() {
  return {{".   Passed", ".***Failed", ".***Not Run", ".***Skipped", ".***Timeout", ".***Exception",
           ".***Bad", "were found!!!"},
          make<CTestReader>};
}

}  // namespace heddle::results
