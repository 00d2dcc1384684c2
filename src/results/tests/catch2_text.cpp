#include <map>
#include <utility>

#include "results/format/report_text.h"
#include "results/tests/test_formats.h"
#include "support/base/units.h"

namespace heddle::results {
namespace {

using protocol::TestCase;

/// The width at which Catch2 wraps names, which is also the length of its separator lines.
constexpr std::size_t kWidth = 79;
constexpr std::size_t kMostHeldLines = 1000;

bool is_rule(std::string_view line, char of) {
  return line.size() >= kWidth && line.find_first_not_of(of) == std::string_view::npos;
}

/// Reads Catch2's console output. Catch2 names only the tests that failed or were skipped, each in
/// a heading that also lists its sections.
class Catch2Reader final : public LineReader {
 public:
  void take(const Line& line, protocol::Results& into) override {
    const auto text = without_test_number(line.text);
    const auto previous = without_test_number(line.previous);
    const auto number = leading_count(line.text.substr(0, line.text.size() - text.size()));
    if (text.ends_with(" host application.") && contains(text, " is a Catch")) {
      release(into);
      begin_program(number, Stage::banner, into);
      inside_ = true;
      in_heading_ = false;
    } else if (contains(text, "Randomness seeded to: ")) {
      begin_program(number, Stage::seed, into);
    } else if (text == "No tests ran" && (previous.empty() || is_rule(previous, '='))) {
      programs_.erase(number);
      run_.add_no_tests(into);
    } else if (text.starts_with("All tests passed (") && contains(text, " test case")) {
      programs_.erase(number);
      const auto parts = words(text);
      end_program({{"passed", parse_unsigned(parts[parts.size() - 3]).value_or(0)}}, into);
    } else if (text.starts_with("test cases: ")) {
      programs_.erase(number);
      end_program(totals_in(text), into);
    } else if (inside_) {
      if (is_rule(text, '-') && programs_.contains(number)) programs_[number] = Stage::reports;
      take_report(text, previous, into);
    }
  }

  [[nodiscard]] bool is_inside() const override { return inside_; }

  void finish(protocol::Results& into) override {
    release(into);
    if (!programs_.empty()) add_early_end(into);
    if (run_.size() > 0) run_.finish(into);
  }

 private:
  using Totals = std::map<std::string, std::size_t>;
  /// What a program printed last. The seed and the banner come in either order, or not at all.
  enum class Stage : unsigned char { seed, banner, reports };

  void begin_program(int number, Stage stage, protocol::Results& into) {
    constexpr std::size_t kMostPrograms = 1024;
    const auto known = programs_.find(number);
    if (known != programs_.end() && (known->second == stage || known->second == Stage::reports))
      add_early_end(into);
    if (known != programs_.end() || programs_.size() < kMostPrograms) programs_[number] = stage;
  }

  /// Adds a failed test for a program that ended without totals. Catch2 itself reports a test that
  /// a signal kills, unless the signal cannot be caught.
  void add_early_end(protocol::Results& into) {
    run_.add({.name = "(catch2 did not finish)",
              .status = "failed",
              .message = "the program ended before its totals"},
             into);
  }

  /// Parses "test cases: 8 | 4 passed | 3 failed | 1 failed as expected".
  static Totals totals_in(std::string_view text) {
    Totals totals;
    for (const auto& part : words(text, "|")) {
      const auto space = part.find(' ');
      if (const auto count = parse_unsigned(part.substr(0, space)))
        totals[part.substr(space + 1)] = *count;
    }
    return totals;
  }

  void take_report(std::string_view text, std::string_view previous, protocol::Results& into) {
    if (is_rule(text, '-')) {
      in_heading_ = !in_heading_;
      in_message_ = false;
      if (in_heading_) name_.clear();
    } else if (in_heading_) {
      take_heading(text, previous);
    } else if (text.ends_with(": FAILED:") || text.ends_with(": SKIPPED:")) {
      const std::string status = text.ends_with("FAILED:") ? "failed" : "skipped";
      if (held_.size() == kMostHeldLines) release(into);
      if (held_.empty() || held_.back().name != name_ || held_.back().status != status) {
        held_.push_back({.name = name_, .status = status});
        set_place(held_.back(), text.substr(0, std::min(text.rfind(": "), std::size_t{4096})));
      }
      in_message_ = true;
    } else if (in_message_) {
      in_message_ = !text.empty() && add_line(held_.back().message, text);
    }
  }

  void take_heading(std::string_view text, std::string_view previous) {
    const auto part = trim(text);
    if (name_.size() + part.size() > 4096) {
      in_heading_ = false;
      return;
    }
    const bool is_wrapped = previous.size() + 1 + std::min(part.find(' '), part.size()) > kWidth;
    const bool is_section = text.find_first_not_of(' ') == 2 && !is_wrapped;
    if (!name_.empty()) name_ += is_section ? '/' : ' ';
    name_ += part;
  }

  void end_program(Totals totals, protocol::Results& into) {
    // Only the totals show that a failure was expected.
    if (totals["failed"] == 0 && totals["failed as expected"] > 0) {
      for (auto& test : held_) test.status = "skipped";
    }
    if (!inside_) {
      run_.add_unnamed("failed", totals["failed"], into);
      run_.add_unnamed("skipped", totals["skipped"], into);
    } else if (held_.empty()) {
      run_.add_unnamed("failed", totals["failed"], into);
    }
    release(into);
    run_.add_unnamed("passed", totals["passed"], into);
    inside_ = in_heading_ = false;
  }

  void release(protocol::Results& into) {
    for (auto& test : std::exchange(held_, {})) run_.add(std::move(test), into);
    in_message_ = false;
  }

  TestCollector run_{"catch2"};
  std::vector<TestCase> held_;
  /// The programs that have not printed totals yet, by the number that CTest puts before their
  /// lines.
  std::map<int, Stage> programs_;
  std::string name_;
  bool inside_ = false;
  bool in_heading_ = false;
  bool in_message_ = false;
};

}  // namespace

TextFormat catch2_format() {
  return {{" a Catch", "All tests passed", "cases: ", "No tests ran", "ness seeded to"},
          make<Catch2Reader>};
}

}  // namespace heddle::results
