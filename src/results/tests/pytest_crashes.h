#pragma once

#include <string_view>
#include <vector>

#include "results/format/line_reader.h"

// A test that kills Python is told of twice: pytest's standard output stops in the middle of it,
// and the fault handler writes a traceback to standard error.
namespace heddle::results {

/// The message of a test in which pytest's output stops.
constexpr std::string_view kPytestEnded = "pytest ended during this test";

/// Its name, if pytest has not named it.
constexpr std::string_view kPytestUnnamed = "(pytest did not get to its end)";

/// Reads the traceback as a test that failed.
[[nodiscard]] TextFormat pytest_crash_format();

/// All that `pytest -q` leaves when a test ends Python is a line of dots without its end. Many
/// programs print those, so this is only for the last line of a step that is known to run pytest.
void read_last_line_of_pytest(std::string_view unfinished, protocol::Results& into);

/// Makes one test of the two that tell of the same crash.
void merge_pytest_crashes(std::vector<protocol::TestCase>& tests);

}  // namespace heddle::results
