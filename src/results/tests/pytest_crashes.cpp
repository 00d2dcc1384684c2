#include "results/tests/pytest_crashes.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "results/format/report_text.h"
#include "results/tests/test_formats.h"
#include "support/base/escapes.h"
#include "support/os/files.h"

namespace heddle::results {
namespace {

constexpr std::string_view kFatalError = "Fatal Python error: ";

class PytestCrashReader final : public LineReader {
 public:
  void take(const Line& line, protocol::Results& into) override {
    const auto text = trim(bare_line(line.text).text);
    if (const auto at = text.find(kFatalError); at != kNotFound) {
      test_ = {.status = "failed", .message = clipped(text.substr(at))};
      lines_left_ = kLongestTraceback;
      return;
    }
    --lines_left_;
    if (!text.starts_with("File \"")) return;
    // The innermost frame comes first, so the test's frame is the last one before pytest's frames.
    const auto file = up_to(past(text, "\""), "\"");
    if (contains(file, "/_pytest/")) {
      if (test_.name.empty()) test_.name = kPytestUnnamed;
      TestCollector("pytest").add(test_, into);
      lines_left_ = 0;
    } else if (!contains(file, "/unittest/")) {
      test_.name = clipped(cat(up_to(file_name(file), ".py"), '.', past(text, " in ")));
      test_.file = clipped(file);
      test_.line = leading_count(past(text, "\", line "));
    }
  }

  [[nodiscard]] bool is_inside() const override { return lines_left_ > 0; }

 private:
  /// Python lists up to 100 frames for each thread.
  static constexpr int kLongestTraceback = 2000;

  protocol::TestCase test_;
  int lines_left_ = 0;
};

}  // namespace

TextFormat pytest_crash_format() {
  return {{kFatalError}, make<PytestCrashReader>};
}

void read_last_line_of_pytest(std::string_view unfinished, protocol::Results& into) {
  const auto marks = plain_text(unfinished);
  if (marks.empty() || marks.find_first_not_of(".FEsxX") != kNotFound) return;
  TestCollector("pytest").add({.name = std::string(kPytestUnnamed),
                               .status = "failed",
                               .message = std::string(kPytestEnded)},
                              into);
}

void merge_pytest_crashes(std::vector<protocol::TestCase>& tests) {
  constexpr std::size_t kMostMerged = 100;
  const auto is_crash = [](const protocol::TestCase& test) {
    return test.tool == "pytest" && test.message.starts_with(kFatalError);
  };
  std::vector<bool> is_merged(tests.size());
  // With `pytest -q`, the last full line and the unfinished line can both report the same early
  // end.
  bool has_unnamed = false;
  std::erase_if(tests, [&](const protocol::TestCase& test) {
    return test.name == kPytestUnnamed && test.message == kPytestEnded &&
           std::exchange(has_unnamed, true);
  });
  for (std::size_t at = 0, seen = 0; at < tests.size() && seen < kMostMerged; ++at) {
    const auto& crash = tests[at];
    if (!is_crash(crash)) continue;
    ++seen;
    const auto twin = std::ranges::find_if(tests, [&](const protocol::TestCase& test) {
      return test.tool == "pytest" && test.message == kPytestEnded;
    });
    if (twin == tests.end()) break;
    twin->message = cat(kPytestEnded, ": ", crash.message);
    is_merged[at] = true;
    if (twin->file.empty()) std::tie(twin->name, twin->file) = std::tie(crash.name, crash.file);
    if (file_name(twin->file) != file_name(crash.file)) continue;
    twin->line = crash.line;
    // Without -v, pytest names only the file.
    const auto module_end = crash.name.rfind('.');
    if (module_end != kNotFound && twin->name != crash.name &&
        twin->name.ends_with(crash.name.substr(0, module_end)))
      twin->name += crash.name.substr(module_end);
  }
  std::vector<protocol::TestCase> kept;
  for (std::size_t at = 0; at < tests.size(); ++at) {
    if (!is_merged[at]) kept.push_back(std::move(tests[at]));
  }
  tests = std::move(kept);
}

}  // namespace heddle::results
