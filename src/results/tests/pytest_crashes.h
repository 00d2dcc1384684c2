#pragma once

#include <string_view>
#include <vector>

#include "results/format/line_reader.h"

// A test that crashes Python shows up twice: pytest's standard output stops in the middle of the
// test, and Python's fault handler writes a traceback to standard error.
namespace heddle::results {

/// The failure message for a test during which pytest's output stops.
constexpr std::string_view kPytestEnded = "pytest ended during this test";

/// The name given to such a test if pytest has not named it.
constexpr std::string_view kPytestUnnamed = "(pytest did not finish)";

/// The format of the fault handler's traceback, which is read as a failed test.
[[nodiscard]] TextFormat pytest_crash_format();

/// Adds a failed test if `unfinished` is a line of progress dots without its end, which is all that
/// `pytest -q` leaves when a test ends Python. Many programs print dots, so call this only for the
/// last line of a step that is known to run pytest.
void read_last_line_of_pytest(std::string_view unfinished, protocol::Results& into);

/// Merges the two failed tests that describe the same crash.
void merge_pytest_crashes(std::vector<protocol::TestCase>& tests);

}  // namespace heddle::results
