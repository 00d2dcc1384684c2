#include <algorithm>
#include <array>
#include <map>
#include <utility>

#include "results/format/report_text.h"
#include "results/tests/pytest_crashes.h"
#include "results/tests/test_formats.h"
#include "support/base/text.h"
#include "support/base/units.h"

namespace heddle::results {
namespace {

using protocol::TestCase;
/// The number of tests with each status.
using Counts = std::map<std::string, std::size_t>;

constexpr auto kInterruptions =
    std::to_array<std::string_view>({"! KeyboardInterrupt", "outcomes.Exit"});
constexpr auto kReportHeadings = std::to_array<std::string_view>(
    {"= FAILURES =", "= ERRORS =", "= PASSES =", "= warnings summary", "= short test summary"});

/// Returns the test status for a verdict or a word in the totals, and "" for any other word.
std::string status_for(std::string_view word) {
  if (among(word, "PASSED XPASS passed xpassed")) return "passed";
  if (among(word, "FAILED ERROR failed error errors")) return "failed";
  return among(word, "SKIPPED XFAIL skipped xfailed") ? "skipped" : "";
}

/// Makes a test from its id. "a/b.py::Class::test[x]" is named "a.b.Class.test[x]", as in pytest's
/// JUnit output.
TestCase test_for(std::string_view id, std::string_view verdict, std::string_view message) {
  const auto path = id.substr(0, id.find(".py") + 3);
  const auto parameters = std::min(id.find('[', path.size()), id.size());
  return {.name = cat(replace_all(path.substr(0, path.size() - 3), "/", "."),
                      replace_all(id.substr(path.size(), parameters - path.size()), "::", "."),
                      id.substr(parameters)),
          .status = status_for(verdict),
          .message = std::string(message),
          .file = std::string(path)};
}

/// Returns the test id at the start of `text`, or "". Only the id's parameters can contain spaces.
std::string_view id_in(std::string_view text) {
  const auto word = text.substr(0, text.find(' '));
  if (!contains(word, ".py::") && !word.ends_with(".py")) return {};
  if (!contains(word, "[")) return word;
  for (auto end = text.find("] "); end != kNotFound; end = text.find("] ", end + 1)) {
    const auto next = text.substr(end + 2, 16);
    if (next.starts_with("- ") || !status_for(next.substr(0, next.find(' '))).empty())
      return text.substr(0, end + 1);
  }
  return text;
}

bool is_verdict(std::string_view word) {
  return !status_for(word).empty() && word == ascii_upper(word);
}

/// Parses "ID PASSED [ 12%]" or "ID SKIPPED (reason) [ 25%]".
std::optional<TestCase> id_then_verdict(std::string_view text) {
  const auto id = id_in(text);
  const auto rest = trim(text.substr(id.size()));
  const auto verdict = rest.substr(0, rest.find(' '));
  if (!contains(id, ".py::") || !is_verdict(verdict)) return std::nullopt;
  const auto open = rest.find(" (");
  const auto close = rest.rfind(')');
  const bool has_reason = open != kNotFound && close != kNotFound && open < close;
  return test_for(id, verdict, has_reason ? rest.substr(open + 2, close - open - 2) : "");
}

/// Parses "FAILED ID - message".
std::optional<TestCase> verdict_then_id(std::string_view text) {
  const auto verdict = text.substr(0, text.find(' '));
  const auto rest = trim(text.substr(verdict.size()));
  const auto id = id_in(rest);
  if (id.empty() || !is_verdict(verdict)) return std::nullopt;
  return test_for(id, verdict, without_prefix(trim(rest.substr(id.size())), "- "));
}

/// Reads "=== 2 failed, 3 passed, 1 warning in 0.06s ===". A session that only lists its tests has
/// the one count "collected".
std::optional<Counts> totals_in(std::string_view text) {
  // Plugins add words of their own. Unknown words are accepted only between the "===" marks, which
  // identify the line as pytest's but which -q leaves out.
  const bool is_framed = text.starts_with('=') && text.ends_with('=');
  text.remove_prefix(std::min(text.find_first_not_of("= "), text.size()));
  const auto in = text.find(" in ");
  if (in == kNotFound) return std::nullopt;
  auto time = text.substr(in + 4);
  time = time.substr(0, time.find(' '));
  if (!time.ends_with('s') || !contains(time, ".") || !duration_in(time.substr(0, time.size() - 1)))
    return std::nullopt;
  Counts totals;
  if (text.substr(0, in) == "no tests ran") return totals;
  if (is_framed && contains(text, " collected")) return Counts{{"collected", 0}};
  for (const auto& part : split(text.substr(0, in), ',')) {
    const auto pair = words(part);
    const auto count = pair.size() < 2 ? std::nullopt : parse_unsigned(pair[0]);
    if (!count) return std::nullopt;
    const auto status = status_for(pair[1]);
    if (status.empty() && !is_framed &&
        !among(pair[1], "deselected warning warnings rerun subtests"))
      return std::nullopt;
    if (!status.empty()) totals[status] += *count;
  }
  return totals;
}

/// Whether `text` looks like "..F.s     [ 50%]".
bool is_progress_line(std::string_view text) {
  const auto marks = up_to(text, " ");
  return text.ends_with("%]") && !marks.empty() && marks.find_first_not_of(".FEsxX") == kNotFound;
}

/// Reads pytest's console output. Without -v or -rA, pytest names only the tests that failed.
class PytestReader final : public LineReader {
 public:
  void take(const Line& line, protocol::Results& into) override {
    auto text = trim(without_test_number(line.text));
    follow_session(text, into);
    if (contains(text, "= short test summary info =") || text.ends_with("collected 0 items")) {
      lines_left_ = kLongestSummary;
      return;
    }
    const bool in_summary = lines_left_ > 0;
    if (in_summary) --lines_left_;
    // pytest-xdist writes "[gw0] [ 12%] PASSED ID".
    const bool is_distributed = text.starts_with("[gw");
    while (is_distributed && text.starts_with('[') && contains(text, "] "))
      text.remove_prefix(text.find("] ") + 2);
    if (auto test = in_summary || is_distributed ? verdict_then_id(text) : id_then_verdict(text)) {
      ++(in_summary ? summarized_ : listed_)[test->status];
      run_.add(std::move(*test), into);
      if (!in_summary) running_.clear();
    } else if (const auto totals = totals_in(text)) {
      end_session(*totals, text.starts_with('='), into);
    }
  }

  [[nodiscard]] bool is_inside() const override { return lines_left_ > 0 || is_open_; }

  void finish(protocol::Results& into) override {
    if (is_open_) set_aside();
    if (is_quietly_open_) unfinished_.emplace_back();
    for (const auto& id : unfinished_) add_failure(id, kPytestEnded, into);
  }

 private:
  static constexpr std::size_t kLongestSummary = 200'000;

  /// Tracks the running test, and detects a session that ends without a verdict for that test.
  void follow_session(std::string_view text, protocol::Results& into) {
    if (const auto start = text.find("= test session starts ="); start != kNotFound) {
      // A session that was killed has not ended its last line.
      note_running(text.substr(0, text.find_last_not_of('=', start) + 1));
      if (is_open_) set_aside();
      running_.clear();
      is_open_ = is_testing_ = true;
      has_broken_ = false;
    } else if (text.starts_with("!!") && holds_any(text, kInterruptions)) {
      add_failure(running_, cat("pytest was stopped: ", trim(up_to(past(text, "! "), " !"))), into);
    } else if (contains(text, "INTERNALERROR> ")) {
      note_running(up_to(text, "INTERNALERROR> "));
      if (!std::exchange(has_broken_, true))
        add_failure(running_, "pytest had an internal error", into);
    } else if (text.starts_with("ImportError while loading conftest ")) {
      add_failure("", text, into);
    } else if (text.starts_with('=') && holds_any(text, kReportHeadings)) {
      is_testing_ = false;
    } else if (!is_open_ && is_progress_line(text)) {
      is_quietly_open_ = !text.ends_with("[100%]");
    } else {
      note_running(text);
    }
  }

  void note_running(std::string_view text) {
    if (!is_testing_) return;
    auto id = id_in(text);
    if (contains(id, "[")) id = id.substr(0, id.rfind(']') + 1);
    if (contains(id, ".py")) running_ = clipped(id);
    if (is_verdict(up_to(text, " "))) running_.clear();  // with -s, the test's output came between
  }

  /// Remembers the open session as unfinished. Either it has died, or one of its tests has started
  /// a nested session.
  void set_aside() {
    constexpr std::size_t kMostUnfinished = 1000;
    if (unfinished_.size() < kMostUnfinished) unfinished_.push_back(running_);
  }

  static void add_failure(std::string_view id, std::string_view message, protocol::Results& into) {
    auto test = contains(id, ".py") ? test_for(id, "FAILED", message)
                                    : TestCase{.name = std::string(kPytestUnnamed),
                                               .status = "failed",
                                               .message = std::string(message)};
    TestCollector("pytest").add(std::move(test), into);
  }

  void end_session(const Counts& totals, bool is_framed, protocol::Results& into) {
    // With -q a session has no start line, and its totals have no "===" marks. Totals with the
    // marks but without a start line of their own belong to the session that was set aside last.
    if (is_framed && !std::exchange(is_open_, false) && !unfinished_.empty())
      unfinished_.pop_back();
    is_testing_ = is_quietly_open_ = false;
    if (totals.contains("collected")) {
      lines_left_ = 0;
      return;
    }
    for (const auto& [status, count] : totals) {
      const auto named = std::max(listed_[status], summarized_[status]);
      if (count > named) run_.add_unnamed(status, count - named, into);
    }
    run_.finish(into);
    listed_.clear();
    summarized_.clear();
    lines_left_ = 0;
  }

  TestCollector run_{"pytest"};
  /// The tests named as they ran, and the tests named in the short summary. The two may overlap.
  Counts listed_;
  Counts summarized_;
  /// How many more lines may belong to the short summary, which ends at the totals.
  std::size_t lines_left_ = 0;
  /// Whether a session has started and has not printed its totals yet.
  bool is_open_ = false;
  /// Whether the open session is still running tests, and has not begun its report.
  bool is_testing_ = false;
  bool has_broken_ = false;
  /// Whether a -q session is open. It has no start line, so only its progress lines reveal it.
  bool is_quietly_open_ = false;
  /// The id of the test that has no verdict yet or, without -v, that test's file.
  std::string running_;
  /// The value of `running_` for each earlier session that has printed no totals.
  Strings unfinished_;
};

}  // namespace

TextFormat pytest_format() {
  return {{".py::t",
           ".py::T",
           "summary info =",
           "d 0 items",
           "passed in ",
           "passed, ",
           "passed\x1b",
           "failed in ",
           "skipped in ",
           "skipped, ",
           "skipped\x1b",
           "xfailed",
           "deselected",
           "no tests ran",
           "session starts =",
           "KeyboardInterrupt !",
           "outcomes.Exit",
           "INTERNALERROR> ",
           "loading conftest",
           "error in ",
           "errors in ",
           "%]\n",
           "%]\x1b"},
          make<PytestReader>};
}

}  // namespace heddle::results
