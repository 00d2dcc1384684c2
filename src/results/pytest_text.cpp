#include <algorithm>
#include <map>

#include "base/text.h"
#include "base/units.h"
#include "results/test_readers.h"

namespace heddle::results {
namespace {

using protocol::TestCase;
/// By status.
using Counts = std::map<std::string, std::size_t>;

/// For a verdict or a word of the totals; empty for any other.
std::string status_for(std::string_view word) {
  if (among(word, "PASSED XPASS passed xpassed")) return "passed";
  if (among(word, "FAILED ERROR failed error errors")) return "failed";
  return among(word, "SKIPPED XFAIL skipped xfailed") ? "skipped" : "";
}

/// "a/b.py::Class::test[x]" is named "a.b.Class.test[x]", as in pytest's JUnit.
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

/// The test's id that `text` starts with; empty if there is none. Only parameters have spaces.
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

/// "ID PASSED [ 12%]" or "ID SKIPPED (reason) [ 25%]".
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

/// "FAILED ID - message".
std::optional<TestCase> verdict_then_id(std::string_view text) {
  const auto verdict = text.substr(0, text.find(' '));
  const auto rest = trim(text.substr(verdict.size()));
  const auto id = id_in(rest);
  if (id.empty() || !is_verdict(verdict)) return std::nullopt;
  return test_for(id, verdict, without_prefix(trim(rest.substr(id.size())), "- "));
}

/// Reads "=== 2 failed, 3 passed, 1 warning in 0.06s ===".
std::optional<Counts> totals_in(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of("= "), text.size()));
  const auto in = text.find(" in ");
  if (in == kNotFound) return std::nullopt;
  auto time = text.substr(in + 4);
  time = time.substr(0, time.find(' '));
  if (!time.ends_with('s') || !contains(time, ".") || !duration_in(time.substr(0, time.size() - 1)))
    return std::nullopt;
  Counts totals;
  if (text.substr(0, in) == "no tests ran") return totals;
  for (const auto& part : split(text.substr(0, in), ',')) {
    const auto pair = words(part);
    const auto count = pair.size() < 2 ? std::nullopt : parse_unsigned(pair[0]);
    if (!count) return std::nullopt;
    const auto status = status_for(pair[1]);
    if (status.empty() && !among(pair[1], "deselected warning warnings rerun subtests"))
      return std::nullopt;
    if (!status.empty()) totals[status] += *count;
  }
  return totals;
}

/// Without -v or -rA, pytest names only the tests that failed.
class PytestReader final : public LineReader {
 public:
  void take(const Line& line, protocol::Results& into) override {
    auto text = trim(without_test_number(line.text));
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
    } else if (const auto totals = totals_in(text)) {
      end_session(*totals, into);
    }
  }

  [[nodiscard]] bool is_inside() const override { return lines_left_ > 0; }
  void finish(protocol::Results& /*into*/) override {}

 private:
  static constexpr std::size_t kLongestSummary = 200'000;

  void end_session(const Counts& totals, protocol::Results& into) {
    for (const auto& [status, count] : totals) {
      const auto named = std::max(listed_[status], summarized_[status]);
      if (count > named) run_.add_unnamed(status, count - named, into);
    }
    run_.finish(into);
    listed_.clear();
    summarized_.clear();
    lines_left_ = 0;
  }

  TestRun run_{"pytest"};
  /// Those named while they ran, and those named in the summary, who may be the same.
  Counts listed_;
  Counts summarized_;
  /// Of the summary, which the totals end.
  std::size_t lines_left_ = 0;
};

}  // namespace

TextFormat pytest_format() {
  return {{".py::t", ".py::T", "summary info =", "d 0 items", "passed in ", "passed, ",
           "passed\x1b", "failed in ", "skipped in ", "skipped, ", "skipped\x1b", "xfailed",
           "deselected", "no tests ran"},
          make<PytestReader>};
}

}  // namespace heddle::results
