#include <algorithm>
#include <utility>

#include "results/format/report_text.h"
#include "results/tests/backend_ops.h"
#include "results/tests/test_formats.h"
#include "support/base/text.h"

namespace heddle::results {
namespace {

constexpr std::size_t kMostNoted = 1000;

/// The parts of a line such as "[MUL_MAT] ERR = 0.1 > 0.0005   MUL_MAT(m=16,n=1): FAIL".
struct CaseLine {
  std::string_view note;
  std::string_view op;
  std::string_view parameters;
  std::string_view verdict;
};

std::optional<CaseLine> case_line(std::string_view text) {
  const auto close = text.find("):");
  if (close == kNotFound) return std::nullopt;
  // A note can have brackets too, but only the op comes after two spaces.
  for (auto open = text.find('('); open < close; open = text.find('(', open + 1)) {
    auto start = open;
    while (start > 0 && (is_alphanumeric(text[start - 1]) || text[start - 1] == '_')) --start;
    const auto op = text.substr(start, open - start);
    if (!op.empty() && op == ascii_upper(op) && text.substr(0, start).ends_with("  "))
      return CaseLine{trim(text.substr(0, start)), op, text.substr(open + 1, close - open - 1),
                      trim(text.substr(close + 2))};
  }
  return std::nullopt;
}

class BackendOpsReader final : public LineReader {
 public:
  void take(const Line& line, protocol::Results& into) override {
    const auto text = without_test_number(line.text);
    if (const auto found = case_line(text)) {
      if (!inside_ && !contains(found->parameters, "=")) return;
      end_case(into);
      open_ = BackendOps::case_of(backend_, found->op, found->parameters);
      take_verdict(found->note, found->verdict, into);
    } else if (const auto parts = words(text.substr(0, 256)); is_heading(parts)) {
      if (parts[1].starts_with("1/") && inside_) finish(into);
      end_backend(into);
      inside_ = true;
      backend_ = parts[2];
      failed_before_ = ops_.failed();
    } else if (inside_ && text.ends_with(" backends passed")) {
      end_backend(into);
      if (!std::exchange(lists_support_, false)) ops_.finish(into);
      inside_ = false;
      backend_.clear();
    } else if (inside_ && trim(text) == cat("Backend ", backend_, ": FAIL")) {
      end_backend(into);
      if (ops_.failed() == failed_before_)
        ops_.add_test({backend_}, "failed", "the backend failed, and no case was named", into);
    } else if (open_) {
      // The backend's output on standard error has split the case's line.
      take_verdict("", trim(text), into);
    }
  }

  [[nodiscard]] bool is_inside() const override { return inside_; }

  void finish(protocol::Results& into) override {
    // A case is printed when it has been computed, so one that crashes may leave no line.
    if (inside_ && !open_)
      ops_.add_test({backend_}, "failed", "the program ended before its totals", into);
    end_backend(into);
    if (inside_) {
      into.findings.push_back(input_finding(
          "unreadable",
          "the output of test-backend-ops ends before its totals; it may have crashed"));
    } else if (!ops_.empty()) {
      ops_.finish(into);
    }
    ops_ = {};
  }

 private:
  /// Whether `parts` are the words of "Backend 1/2: CUDA0". Old versions append " (CUDA0)".
  static bool is_heading(const Strings& parts) {
    return parts.size() >= 3 && parts.size() <= 4 && parts[0] == "Backend" &&
           is_digit(parts[1][0]) && contains(parts[1], "/") && parts[1].ends_with(':');
  }

  void take_verdict(std::string_view note, std::string_view verdict, protocol::Results& into) {
    if (!open_) return;
    const auto& which = *open_;
    if (const auto unit = verdict.find(" us/run"); unit != kNotFound) {
      const auto number = verdict.substr(0, unit);
      ops_.add_time(which, number_in(number.substr(number.rfind(' ') + 1)), into);
    } else if (verdict == "FAIL" && !note.empty() && which.is_from_file) {
      if (noted_.size() == kMostNoted) release_noted(into);
      noted_.emplace_back(which, note.substr(0, 1024));
    } else if (verdict.ends_with("FAIL")) {
      verdict.remove_suffix(4);
      ops_.add_test(which, "failed", cat(note, ' ', verdict), into);
    } else if (verdict == "OK" || verdict.ends_with(" OK")) {
      ops_.add_test(which, "passed", "", into);
    } else if (verdict.starts_with("not supported")) {
      ops_.add_test(which, "unsupported", std::string(verdict), into);
    } else if (verdict.starts_with("skipping")) {
      ops_.add_test(which, "skipped", std::string(verdict), into);
    } else if (verdict.ends_with("SUPPORTED")) {
      lists_support_ = true;
    } else {
      add_line(other_lines_, verdict);
      return;
    }
    open_.reset();
    other_lines_.clear();
  }

  void end_case(protocol::Results& into) {
    if (open_ && inside_)
      ops_.add_test(*open_, "failed", cat("it has no verdict\n", other_lines_), into);
    open_.reset();
    other_lines_.clear();
  }

  void release_noted(protocol::Results& into) {
    for (auto& [which, note] : std::exchange(noted_, {}))
      ops_.add_test(which, "failed", std::move(note), into);
  }

  void end_backend(protocol::Results& into) {
    end_case(into);
    release_noted(into);
  }

  BackendOps ops_;
  /// Failed cases that had a note before them, which the HRX pipeline's JSON Lines omit. They are
  /// added last, so that cases with the same name get the same numbers in both formats.
  std::vector<std::pair<BackendOps::Case, std::string>> noted_;
  std::string backend_;
  std::size_t failed_before_ = 0;
  /// The case whose verdict has not come yet. `other_lines_` holds the lines that came instead.
  std::optional<BackendOps::Case> open_;
  std::string other_lines_;
  /// Whether the mode is "support", which only lists cases, so that running no test is expected.
  bool lists_support_ = false;
  bool inside_ = false;
};

/// Drops the first and last character of `text`, and splits the rest at `separator`.
Strings cells_of(std::string_view text, std::string_view separator) {
  if (text.size() < 2) return {};
  return split(replace_all(text.substr(1, text.size() - 2), separator, "\n"), '\n');
}

/// Reads what test-backend-ops prints with `--output csv` or `--output sql`.
class BackendOpsTableReader final : public LineReader {
 public:
  void take(const Line& line, protocol::Results& into) override {
    const auto text = without_test_number(line.text);
    const auto values = text.find(") VALUES (");
    if (text.starts_with("CREATE TABLE") && contains(text, "test_backend_ops")) {
      started_ = true;
    } else if (text.starts_with("INSERT INTO test_backend_ops (") && values != kNotFound) {
      const auto open = text.find('(') + 1;
      const auto rest = text.substr(values + 10);
      take_row(words(text.substr(open, values - open), ","),
               rest.ends_with(");") ? cells_of(rest.substr(0, rest.size() - 2), "', '") : Strings(),
               into);
    } else if (text.starts_with('"') && contains(text, "\",\"")) {
      auto cells = cells_of(text.substr(0, text.rfind('"') + 1), "\",\"");
      if (has(cells, "op_params") && has(cells, "test_mode")) {
        columns_ = std::move(cells);
        started_ = true;
      } else if (!columns_.empty()) {
        take_row(columns_, cells, into);
      }
    }
  }

  [[nodiscard]] bool is_inside() const override { return !columns_.empty(); }

  void finish(protocol::Results& into) override {
    if (started_ && !lists_support_) ops_.finish(into);
  }

 private:
  void take_row(const Strings& columns, const Strings& cells, protocol::Results& into) {
    if (cells.size() != columns.size()) {
      into.findings.push_back(
          input_finding("unreadable", "a row of test-backend-ops is cut off or malformed"));
      return;
    }
    const auto cell = [&](std::string_view column) {
      const auto at = std::ranges::find(columns, column);
      return at == columns.end() ? "" : cells[static_cast<std::size_t>(at - columns.begin())];
    };
    const auto which =
        BackendOps::case_of(cell("backend_name"), cell("op_name"), cell("op_params"));
    const auto error = cell("error_message");
    if (cell("test_mode") == "support") {
      lists_support_ = true;
    } else if (cell("supported") == "0") {
      ops_.add_test(which, "unsupported", error, into);
    } else if (cell("passed") == "0" || !error.empty()) {
      // CSV has no column "passed".
      ops_.add_test(which, "failed", error, into);
    } else if (cell("test_mode") == "perf") {
      ops_.add_time(which, number_in(cell("time_us")), into);
    } else {
      ops_.add_test(which, "passed", "", into);
    }
  }

  BackendOps ops_;
  /// The column names from the CSV's header line.
  Strings columns_;
  bool started_ = false;
  bool lists_support_ = false;
};

}  // namespace

TextFormat backend_ops_format() {
  return {{"Backend 1/", "): \x1b[1;3", "): OK\n", "): FAIL", "): not supported", "us/run"},
          make<BackendOpsReader>};
}

TextFormat backend_ops_table_format() {
  return {{"backend_ops (", "op_params\""}, make<BackendOpsTableReader>};
}

}  // namespace heddle::results
