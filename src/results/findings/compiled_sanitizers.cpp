// Reads the reports of ASan, LeakSanitizer, UBSan, TSan and MSan, from gcc's and clang's runtimes.

#include <algorithm>
#include <array>
#include <utility>

#include "results/findings/finding_formats.h"
#include "results/format/report_text.h"
#include "support/base/text.h"

namespace heddle::results {
namespace {

using namespace std::string_view_literals;
using protocol::Finding;
using protocol::kNotChecked;
using protocol::Results;

constexpr std::string_view kRuntimeError = " runtime error: ";

constexpr auto kTools = std::to_array<Wording>({{"HWAddressSanitizer", "hwasan"},
                                                {"AddressSanitizer", "asan"},
                                                {"LeakSanitizer", "lsan"},
                                                {"ThreadSanitizer", "tsan"},
                                                {"MemorySanitizer", "msan"},
                                                {"UndefinedBehaviorSanitizer", "ubsan"}});
/// Start-up failures that ASan prints without "AddressSanitizer".
constexpr std::array kStartupFailures = {"ASan runtime does not come first"sv,
                                         "Shadow memory range interleaves"sv,
                                         "linked against incompatible ASan runtimes"sv};
constexpr std::array kInternalErrors = {"has encountered a fatal error"sv, "CHECK failed"sv,
                                        "failed to allocate"sv, "failed to mmap"sv,
                                        "failed to intercept"sv};
/// The kinds for reports whose heading has no usable kind name such as "heap-buffer-overflow".
constexpr auto kWordings = std::to_array<Wording>({
    {"double-free", "double-free"},
    {"attempting free", "invalid-free"},
    {"bad-free", "invalid-free"},
    {"detected memory leaks", "leak"},
    {"byte(s) leaked", "leak"},
    {"requested allocation size", "allocation-size-too-big"},
    {"out of memory", "out-of-memory"},
    {"data race", "data-race"},
    {"SEGV", "crash"},
    {"BUS ", "crash"},
    {"FPE ", "crash"},
    {"ILL ", "crash"},
    {"ABRT ", "crash"},
});
/// The kinds for UBSan's messages, named after the checks of `-fsanitize=`.
constexpr auto kUndefined = std::to_array<Wording>({
    {"unsigned integer overflow", "unsigned-integer-overflow"},
    {"integer overflow", "signed-integer-overflow"},
    {"negation of ", "signed-integer-overflow"},
    {" by -1 cannot be represented", "signed-integer-overflow"},
    {"division by zero", "divide-by-zero"},
    {"shift exponent", "shift"},
    {"left shift of", "shift"},
    {"misaligned address", "alignment"},
    {"offset to null pointer", "pointer-overflow"},
    {"zero offset ", "pointer-overflow"},
    {" overflowed to ", "pointer-overflow"},
    {"null pointer passed as", "nonnull-attribute"},
    {"null pointer returned", "returns-nonnull-attribute"},
    {"null pointer of type", "null"},
    {"out of bounds for type", "bounds"},
    {"with insufficient space", "object-size"},
    {"not a valid value for type", "invalid-value"},
    {"outside the range of representable", "float-cast-overflow"},
    {"does not point to an object of type", "vptr"},
    {"without returning a value", "return"},
    {"unreachable program point", "unreachable"},
    {"variable length array bound", "vla-bound"},
    {"implicit conversion from", "implicit-conversion"},
    {"incorrect function type", "function"},
});

/// A sanitizer's own line: "[==PID==][SEVERITY: ]NameSanitizer[:] TEXT".
struct Notice {
  bool has_pid = false;
  std::string_view severity;
  /// The sanitizer's short name, such as "asan"; empty if the line does not have this form.
  std::string_view tool;
  std::string_view text;
  /// The line without the pid and the severity.
  std::string_view whole;
};

Notice notice_of(std::string_view line) {
  Notice notice;
  for (auto at = line.find("=="); at != kNotFound && !notice.has_pid;
       at = line.find("==", at + 1)) {
    const auto pid = up_to(line.substr(at + 2, 12), "==");
    notice.has_pid = all_digits(pid) && line.substr(at + 2 + pid.size()).starts_with("==");
    if (notice.has_pid) line.remove_prefix(at + pid.size() + 4);
  }
  line = trim(line);
  if (const auto word = up_to(line, ": "); among(word, "ERROR WARNING FATAL SUMMARY")) {
    notice.severity = word;
    line = past(line, ": ");
  }
  notice.whole = line;
  for (const auto& [name, tool] : kTools) {
    if (!line.starts_with(name)) continue;
    notice.tool = tool;
    notice.text = trim(without_prefix(line.substr(name.size()), ":"));
  }
  return notice;
}

/// Returns the offset of PATH in "FUNCTION PATH". Both parts may contain spaces.
std::size_t start_of_path(std::string_view text) {
  auto start = std::min({text.find(" /"), text.find(" ./"), text.find(" ../")});
  const auto last = text.substr(text.rfind(' ') + 1);
  if (start == kNotFound && (source_place(last).line > 0 || last == "<null>"))
    return text.size() - last.size();
  return start == kNotFound ? text.size() : start + 1;
}

/// Parses "[0x1 in ]FUNCTION [FILE:LINE[:COLUMN]] [(MODULE+0x1)] [(BuildId: 1)]".
protocol::StackFrame frame_of(std::string_view text) {
  protocol::StackFrame frame;
  text = up_to(text, " (BuildId: ");
  if (const auto open = text.rfind(" (");
      open != kNotFound && (contains(text.substr(open), "+0x") || text.ends_with("module>)"))) {
    if (!text.ends_with("module>)")) frame.module = clipped(up_to(text.substr(open + 2), "+0x"));
    text = text.substr(0, open);
  }
  text = trim(text);
  if (text.starts_with("0x")) text = without_prefix(past(text, " "), "in ");
  const auto path = start_of_path(text);
  if (const auto place = source_place(text.substr(path)); place.file != "<null>") {
    frame.file = clipped(place.file);
    frame.line = place.line;
  }
  if (const auto function = trim(text.substr(0, path)); function != "<null>")
    frame.function = clipped(function);
  return frame;
}

Finding finding_of(const Notice& notice) {
  auto what = notice.text;
  for (const auto* mark : {" on address 0x", " on unknown address", " on 0x", " (pid=", " (0x"})
    what = up_to(what, mark);
  std::string kind(kind_by(kWordings, notice.text));
  if (kind == kOtherKind) {
    const auto name = up_to(up_to(what, " "), ":");
    if (contains(name, "-")) {
      kind = ascii_lower(name);
    } else if (notice.tool == "tsan" && notice.severity == "WARNING") {
      kind = ascii_lower(replace_all(up_to(what, " ("), " ", "-"));
    }
  }
  auto finding =
      sanitizer_finding(kind == "leak" ? "lsan" : notice.tool, clipped(kind), clipped(what));
  if (what != notice.text) add_detail(finding, clipped(notice.text));
  return finding;
}

std::optional<Finding> undefined_behaviour_in(std::string_view text) {
  const auto head = up_to(text, kRuntimeError);
  if (head == text || !head.ends_with(':')) return std::nullopt;
  const auto place = source_place(trim(head.substr(0, head.size() - 1)));
  const auto message = past(text, kRuntimeError);
  const auto kind = kind_by(kUndefined, message);
  // Go and other runtimes also print "runtime error: ", so the location must look like UBSan's.
  const bool is_unplaced = place.file == "<unknown>" || contains(place.file, "+0x");
  if (!is_unplaced && (place.line == 0 || (place.column == 0 && kind == kOtherKind)))
    return std::nullopt;
  auto finding = sanitizer_finding("ubsan", kind, clipped(message));
  if (!is_unplaced) set_place(finding, place);
  return finding;
}

/// Parses the sanitizer reports on one output stream.
class Reports {
 public:
  [[nodiscard]] bool is_running() const { return report_.has_value(); }

  void take(std::string_view line, Results& into) {
    const auto text = trim(line);
    if (report_ && text.starts_with('#') && all_digits(up_to(text.substr(1), " "))) {
      take_frame(*report_, text);
    } else if (const auto notice = notice_of(text); !notice.tool.empty()) {
      take_notice(notice, into);
    } else if (notice.has_pid && holds_any(text, kStartupFailures)) {
      into.findings.push_back(sanitizer_finding("asan", kNotChecked, clipped(notice.whole)));
    } else if (auto undefined = undefined_behaviour_in(text)) {
      open(std::move(*undefined), kLinesBeforeStack, into);
    } else if (text.starts_with("Direct leak of ") || text.starts_with("Indirect leak of ")) {
      if (report_ && report_->message == "detected memory leaks") report_.reset();
      open(sanitizer_finding("lsan", text[0] == 'D' ? "leak" : "indirect-leak",
                             clipped(up_to(text, " allocated from"))),
           kLinesOfReport, into);
    } else if (report_) {
      take_words(*report_, notice.has_pid ? notice.whole : text);
      if (--lines_left_ <= 0) close(into);
    }
  }

  void end(Results& into) {
    close(into);
    if (!signalled_.empty()) {
      into.findings.push_back(
          sanitizer_finding(signalled_, kNotChecked,
                            "the sanitizer caught a deadly signal, and did not get to report it"));
    }
  }

 private:
  // The number of lines, not counting stack frames, after which a report is closed. A report has no
  // end marker if its summary is turned off.
  static constexpr int kLinesOfReport = 60;
  static constexpr int kLinesBeforeStack = 6;

  void take_notice(const Notice& notice, Results& into) {
    const auto& [has_pid, severity, tool, text, whole] = notice;
    const bool is_error = severity == "ERROR" || severity == "FATAL";
    if (severity == "SUMMARY") {
      summarize(notice, into);
    } else if (severity == "FATAL" ||
               ((is_error || severity.empty()) && holds_any(text, kInternalErrors))) {
      close(into);
      into.findings.push_back(sanitizer_finding(tool, kNotChecked, clipped(whole)));
    } else if (is_error || (severity == "WARNING" &&
                            (contains(text, "(pid=") || text.starts_with("use-of-")))) {
      signalled_.clear();
      open(finding_of(notice), kLinesOfReport, into);
    } else if (text == "DEADLYSIGNAL") {
      signalled_ = tool;
    } else if (text.starts_with("reported ")) {
      close(into);
      if (!std::exchange(has_fault_, false) && leading_count(past(text, " ")) > 0)
        into.findings.push_back(unlisted_finding(tool, whole));
      mark_checked(into, tool);
    }
  }

  void summarize(const Notice& notice, Results& into) {
    close(into);
    // The leak check runs at exit, so its summary shows that the sanitizer ran to the end.
    const bool is_leak = contains(notice.text, "byte(s) leaked");
    if (is_leak) mark_checked(into, notice.tool);
    if (std::exchange(awaits_summary_, false)) return;
    auto finding = finding_of(notice);
    if (const auto place = up_to(notice.text, " in "); !is_leak) {
      auto frame = frame_of(place);
      if (frame.line > 0) finding.message = std::move(frame.function);
      frame.function = clipped(past(notice.text, " in "));
      add_frame(finding, std::move(frame));
    }
    has_fault_ = true;
    into.findings.push_back(std::move(finding));
  }

  void take_frame(Finding& report, std::string_view text) {
    is_in_details_ |= text.starts_with("#0 ") && !report.stack.empty();
    auto frame = frame_of(text.substr(up_to(text, " ").size()));
    if (!is_in_details_) {
      add_frame(report, std::move(frame));
    } else {
      add_detail(report,
                 cat("  ", frame.function, " (",
                     frame.line > 0 ? cat(frame.file, ':', frame.line) : frame.module, ')'));
    }
  }

  static void take_words(Finding& report, std::string_view text) {
    // Apart from notes, the lines after a UBSan report are the program's own output.
    if (report.tool == "ubsan" && report.kind != "crash" && !contains(text, ": note: ")) return;
    if (report.stack.empty() && contains(text, " of size ") &&
        !contains(report.message, " of size "))
      report.message += cat(": ", clipped(up_to(text, " at 0x")));
    add_detail(report, clipped(text));
  }

  void open(Finding finding, int max_lines, Results& into) {
    close(into);
    report_ = std::move(finding);
    lines_left_ = max_lines;
    has_fault_ = awaits_summary_ = true;
  }

  void close(Results& into) {
    if (report_) into.findings.push_back(std::move(*report_));
    report_.reset();
    is_in_details_ = false;
  }

  std::optional<Finding> report_;
  int lines_left_ = 0;
  /// Whether the first stack has ended. Later stacks describe the memory or the other thread.
  bool is_in_details_ = false;
  bool awaits_summary_ = false;
  bool has_fault_ = false;
  /// The sanitizer that has caught a deadly signal and has not printed its report yet.
  std::string signalled_;
};

class CompiledSanitizersReader : public LineReader {
 public:
  void take(const Line& line, Results& into) override {
    const auto [stream, text] = bare_line(line.text);
    auto& reports = state_of(streams_, stream, [&](Reports& other) { other.end(into); });
    reports.take(text, into);
    lines_left_ = reports.is_running() ? kMaxInterleavedLines : std::max(lines_left_ - 1, 0);
  }

  [[nodiscard]] bool is_inside() const override { return lines_left_ > 0; }

  void finish(Results& into) override {
    for (auto& [stream, reports] : streams_) reports.end(into);
  }

 private:
  /// How many lines of other streams may come between two lines of one report.
  static constexpr int kMaxInterleavedLines = 1000;

  ByStream<Reports> streams_;
  int lines_left_ = 0;
};

}  // namespace

TextFormat compiled_sanitizers_format() {
  TextFormat format{{"Sanitizer:", "Sanitizer ", kRuntimeError, " leak of "},
                    make<CompiledSanitizersReader>};
  format.cues.insert(format.cues.end(), kStartupFailures.begin(), kStartupFailures.end());
  return format;
}

}  // namespace heddle::results
