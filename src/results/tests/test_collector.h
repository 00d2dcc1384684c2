#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "protocol/results.h"
#include "workflow/expr/value.h"

// What the readers of tests and benchmarks have in common.
namespace heddle::results {

/// Adds the tests of one test run to the results, and reports a run in which no test was executed.
class TestCollector {
 public:
  explicit TestCollector(std::string_view tool) : tool_(tool) {}

  /// Adds `test` to `into`, and sets its tool.
  void add(protocol::TestCase test, protocol::Results& into);
  /// Adds tests that the tool has counted but not named. They get an empty name.
  void add_unnamed(const std::string& status, std::size_t count, protocol::Results& into);
  /// Adds a benchmark's time. A benchmark counts as an executed test.
  void add_time(std::string name, double seconds, protocol::Results& into);

  [[nodiscard]] std::size_t size() const { return ran_ + skipped_ + unsupported_; }
  [[nodiscard]] std::size_t failed() const { return failed_; }

  /// Adds a finding if no test was executed, and resets the counts for another run.
  void finish(protocol::Results& into);
  /// Adds the finding for a run that is known to have had no test at all.
  void add_no_tests(protocol::Results& into) const;

 private:
  std::string tool_;
  std::size_t ran_ = 0;
  std::size_t failed_ = 0;
  std::size_t skipped_ = 0;
  std::size_t unsupported_ = 0;
  /// The number of unnamed tests in all runs. It is capped, so that a huge count in a few bytes of
  /// text cannot use much memory.
  std::size_t unnamed_ = 0;
};

/// Adds a benchmark's figure. A value that is not finite and positive gives the finding "no-figure"
/// instead.
void add_figure(protocol::Measurement figure, protocol::Results& into);

/// Appends a line to a test's message. Returns false, and appends nothing, once the message is
/// full.
bool add_line(std::string& message, std::string_view line);

/// Sets the test's file and line from "FILE:LINE". Returns false if `place` has another form.
bool set_place(protocol::TestCase& test, std::string_view place);

/// Parses `text` as one number, with optional space around it. Returns NaN for any other text.
[[nodiscard]] double number_in(std::string_view text);
/// Returns the number in a JSON number or string, and NaN for any other value.
[[nodiscard]] double number_of(const expr::Value& value);
/// Parses a finite, non-negative number. Returns nullopt for any other text.
[[nodiscard]] std::optional<double> duration_in(std::string_view text);
/// Converts "ns", "us", "µs" and so on to seconds. Returns nullopt if `unit` is not a time unit.
[[nodiscard]] std::optional<double> in_seconds(double amount, std::string_view unit);

/// Returns `line` without the "12: " that `ctest --verbose` puts before a test's output.
[[nodiscard]] std::string_view without_test_number(std::string_view line);

}  // namespace heddle::results
