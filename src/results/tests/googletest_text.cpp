#include <map>
#include <utility>

#include "results/format/report_text.h"
#include "results/tests/test_formats.h"
#include "support/base/units.h"

namespace heddle::results {
namespace {

using protocol::TestCase;

constexpr std::size_t kMostPrograms = 1024;

/// Returns the text after `marker`. The marker may be in mid-line, if the test's own output did not
/// end in a newline.
std::optional<std::string_view> after(std::string_view marker, std::string_view line) {
  const auto at = line.find(marker);
  if (at == std::string_view::npos) return std::nullopt;
  return line.substr(at + marker.size());
}

/// Returns "Suite.Name" for "Suite.Name, where GetParam() = 3 (0 ms)".
std::string name_in(std::string_view text) {
  return std::string(text.substr(0, std::min(text.find(", where "), text.rfind(" ("))));
}

class GoogleTestReader final : public LineReader {
 public:
  void take(const Line& line, protocol::Results& into) override {
    const auto text = without_test_number(line.text);
    const auto number =
        std::string(line.text.substr(0, std::min<std::size_t>(line.text.size() - text.size(), 16)));
    if (programs_.size() > kMostPrograms) end_programs(into);
    auto& program = programs_[number];
    if (const auto name = after("[ RUN      ] ", text)) {
      end_unfinished(program, into);
      program.test = {.name = std::string(name->substr(0, 1024))};
      collecting_ = false;
    } else if (const auto heading = after("[==========] ", text)) {
      if (heading->starts_with("Running ")) end_early(program, into);
      program.is_running = heading->starts_with("Running ");
    } else if (const auto rule = after("[----------] ", text)) {
      collecting_ = false;
      const auto suite = up_to(past(*rule, " from "), ", where ");
      program.suite = suite.ends_with(" total)") ? "" : clipped(suite);
    } else if (contains(text, "[  FAILED  ] 0 tests")) {
      program.has_failed_elsewhere = true;
    } else if (const auto disabled = after("[ DISABLED ] ", text)) {
      run_.add({.name = std::string(*disabled), .status = "skipped", .message = "disabled"}, into);
    } else if (const auto totals = after("[  PASSED  ] ", text)) {
      end_program(program, *totals, into);
      programs_.erase(number);
    } else if (!take_verdict(text, program, into)) {
      take_remark(text, program.test);
    }
  }

  [[nodiscard]] bool is_inside() const override { return collecting_; }

  void finish(protocol::Results& into) override {
    end_programs(into);
    if (run_.size() > 0) run_.finish(into);
  }

 private:
  struct Program {
    /// The running test. Its name is set from the "RUN" line until the verdict.
    TestCase test;
    std::size_t passed = 0;
    std::size_t others = 0;
    /// Whether the program has printed its first line but not yet its totals.
    bool is_running = false;
    std::string suite;
    /// Whether the program failed without naming a failed test or suite.
    bool has_failed_elsewhere = false;
  };

  bool take_verdict(std::string_view text, Program& program, protocol::Results& into) {
    for (const auto& [marker, status] : {std::pair("[       OK ] ", "passed"),
                                         {"[  FAILED  ] ", "failed"},
                                         {"[  SKIPPED ] ", "skipped"}}) {
      const auto rest = after(marker, text);
      if (!rest || rest->empty()) continue;
      collecting_ = false;
      const auto suite_end = rest->find(": SetUpTestSuite");
      const bool is_timed = rest->ends_with(" ms)") && contains(*rest, " (");
      // The lists at the end name tests again, without a time.
      if (!is_timed && suite_end == std::string_view::npos && name_in(*rest) != program.test.name)
        return true;
      auto test = std::exchange(program.test, {});
      test.name = name_in(rest->substr(0, suite_end));
      test.status = status;
      if (suite_end != std::string_view::npos) {
        test.message = rest->substr(suite_end + 2);
        program.has_failed_elsewhere = false;
      }
      if (is_timed) {
        const auto time = rest->substr(rest->rfind(" (") + 2);
        if (const auto count = duration_in(time.substr(0, time.find(' '))))
          test.seconds = in_seconds(*count, "ms");
      }
      ++(test.status == "passed" ? program.passed : program.others);
      run_.add(std::move(test), into);
      return true;
    }
    return false;
  }

  void take_remark(std::string_view text, TestCase& test) {
    const bool starts = text.ends_with(": Failure") || text.ends_with(": Skipped");
    if (starts) {
      const auto place = text.substr(0, text.rfind(':'));
      TestCase placed;
      if (!set_place(placed, place) && place != "unknown file") return;
      if (!test.message.empty() || !set_place(test, place)) add_line(test.message, place);
      collecting_ = true;
    } else if (collecting_) {
      collecting_ = !text.starts_with("[--") && (text.empty() || add_line(test.message, text));
    }
  }

  /// Handles the totals, such as "12 tests.". With --gtest_brief they are the only record of the
  /// tests that passed.
  void end_program(Program& program, std::string_view totals, protocol::Results& into) {
    collecting_ = false;
    end_unfinished(program, into);
    const auto passed = parse_unsigned(totals.substr(0, totals.find(' '))).value_or(0);
    if (passed > program.passed) run_.add_unnamed("passed", passed - program.passed, into);
    if (totals == "0 tests." && program.passed + program.others == 0) run_.add_no_tests(into);
  }

  void end_unfinished(Program& program, protocol::Results& into) {
    if (program.test.name.empty()) return;
    auto test = std::exchange(program.test, {});
    test.status = "failed";
    test.message = cat("the program ended during this test\n", test.message);
    ++program.others;
    run_.add(std::move(test), into);
  }

  /// Ends a program whose output has stopped, and adds a failure if the program did not finish
  /// cleanly.
  void end_early(Program& program, protocol::Results& into) {
    if (!program.test.name.empty()) {
      end_unfinished(program, into);
    } else if (program.is_running || program.has_failed_elsewhere) {
      run_.add({.name = program.suite.empty() ? "(outside any test)" : program.suite,
                .status = "failed",
                .message = program.is_running ? "the program ended before its totals"
                                              : "the program's set-up or tear-down failed"},
               into);
    }
    program = {};
  }

  void end_programs(protocol::Results& into) {
    for (auto& [number, program] : std::exchange(programs_, {})) end_early(program, into);
  }

  TestCollector run_{"googletest"};
  /// The programs, by the number that CTest puts before their lines. CTest runs several at once.
  std::map<std::string, Program> programs_;
  /// Whether the current lines belong to a failure's message.
  bool collecting_ = false;
};

}  // namespace

TextFormat googletest_format() {
  return {{"[ RUN      ] ", " OK ] ", "FAILED  ] ", "SKIPPED ] ", "DISABLED ] ", "PASSED  ] ",
           ": Failure", ": Skipped", "=====] ", "-----] "},
          make<GoogleTestReader>};
}

}  // namespace heddle::results
