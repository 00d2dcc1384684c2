#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "protocol/results.h"
#include "workflow/expr/value.h"

// What the readers of tests and benchmarks have in common.
namespace heddle::results {

/// Passes on the tests of one run, and tells if none of them was really carried out.
class TestCollector {
 public:
  explicit TestCollector(std::string_view tool) : tool_(tool) {}

  /// Gives `test` this run's tool.
  void add(protocol::TestCase test, protocol::Results& into);
  /// For tests that the tool has counted but not named. They have an empty name.
  void add_unnamed(const std::string& status, std::size_t count, protocol::Results& into);
  /// A time in seconds. A benchmark counts as a test that was carried out.
  void add_time(std::string name, double seconds, protocol::Results& into);

  [[nodiscard]] std::size_t size() const { return ran_ + skipped_ + unsupported_; }
  [[nodiscard]] std::size_t failed() const { return failed_; }

  /// Adds a finding if nothing ran, and starts another run.
  void finish(protocol::Results& into);
  /// For a run that is known to have had no test at all.
  void add_no_tests(protocol::Results& into) const;

 private:
  std::string tool_;
  std::size_t ran_ = 0;
  std::size_t failed_ = 0;
  std::size_t skipped_ = 0;
  std::size_t unsupported_ = 0;
  /// Of all runs together: a few bytes of text must not cost much memory.
  std::size_t unnamed_ = 0;
};

/// A value that is not finite or not above 0 gives the finding "no-figure" instead.
void add_figure(protocol::Measurement figure, protocol::Results& into);

/// Adds a line to a test's message. False, and without effect, once that is long enough.
bool add_line(std::string& message, std::string_view line);

/// Takes "FILE:LINE" as the test's place. False if `place` has another form.
bool set_place(protocol::TestCase& test, std::string_view place);

/// NaN unless `text` is one number, with or without space around it.
[[nodiscard]] double number_in(std::string_view text);
/// NaN unless `value` is a number, or a string with one.
[[nodiscard]] double number_of(const expr::Value& value);
/// Nothing unless `text` is a number that can be a duration.
[[nodiscard]] std::optional<double> duration_in(std::string_view text);
/// `amount` of "ns", "us", "µs" and so on; nothing for a unit that is no time.
[[nodiscard]] std::optional<double> in_seconds(double amount, std::string_view unit);

/// `line` without the "12: " that `ctest --verbose` puts before a test's output.
[[nodiscard]] std::string_view without_test_number(std::string_view line);

}  // namespace heddle::results
