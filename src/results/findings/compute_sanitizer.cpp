// Reads the text output of NVIDIA's compute-sanitizer and of its predecessor, cuda-memcheck.

#include <array>
#include <set>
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

constexpr std::string_view kComputeSanitizer = "compute-sanitizer";
constexpr std::string_view kPrefix = "========= ";
constexpr std::string_view kBanner = " COMPUTE-SANITIZER";

/// Messages that the tool could not check the program. No summary follows them.
constexpr std::array kDeviceStartupFailures = {"terminated before first instrumented API call"sv,
                                               "No attachable process found"sv,
                                               "Target application doesn't exist"sv,
                                               "Could not connect to target"sv,
                                               "No CUDA-MEMCHECK results found"sv,
                                               "Unable to find injection library"sv};
constexpr auto kDeviceWordings = std::to_array<Wording>({
    {"Internal Sanitizer ", kNotChecked},
    {"Internal Memcheck Error", kNotChecked},
    {"Errors might go undetected", kNotChecked},
    {"Results might be incorrect", kNotChecked},
    {"Sanitizer will be disabled", kNotChecked},
    {"compute-sanitizer will be disabled", kNotChecked},
    {"Leakcheck will be disabled", kNotChecked},
    {"is not supported by the selected tool", kNotChecked},
    {"Future records might be incomplete", kNotChecked},
    {"Some records have been dropped", kNotChecked},
    {"Maximum number of hazards reached", kNotChecked},
    {"Detected an unsupported driver version", kNotChecked},
    {"injection library failed to initialize", kNotChecked},
    {" debugger interface. Please ", kNotChecked},
    {"Device not supported", kNotChecked},
    {"GPU debugging features are disabled", kNotChecked},
    {"Race reported between", "data-race"},
    {"Race condition", "data-race"},
    {" hazard detected", "data-race"},
    {"Program hit ", "api-error"},
    {"CUDA API Error", "api-error"},
    {"CUDA API Warning", "api-error"},
    {"Deadlock detected", "deadlock"},
    {" error detected. ", "barrier-error"},
    {" memory read of size", "uninitialized-read"},
    {"Host API memory access error", "host-api-access"},
    {"Host API uninitialized memory access", "host-api-access"},
    {" memory in allocation ", "unused-memory"},
    {" read of size ", "invalid-read"},
    {" write of size ", "invalid-write"},
    {" atomic of size ", "invalid-atomic"},
    {"Malloc/Free ", "invalid-free"},
    {"Use-after-free", "use-after-free"},
    {"Use-before-alloc", "use-before-alloc"},
    {"Leaked ", "leak"},
    {"Fatal UVM ", "unified-memory-fault"},
    {"Stack overflow", "stack-overflow"},
    {"tcgen05.", "tensor-memory-error"},
});

/// Removes cuda-memcheck's trailing "(SYMBOL + 0x1)" or "(KERNEL : 0x1)" from `text`, and returns
/// what follows the opening parenthesis.
std::string_view take_old_offset(std::string_view& text) {
  if (!text.ends_with(')') || !(contains(text, " + 0x") || contains(text, " : 0x"))) return {};
  int depth = 0;
  for (auto at = text.size(); at-- > 0;) {
    if (text[at] == ')') ++depth;
    if (text[at] == '(' && --depth == 0) {
      const auto inside = text.substr(at + 1);
      text = trim(text.substr(0, at));
      return inside;
    }
  }
  return {};
}

/// Parses a stack frame. Current versions print "FUNCTION+0x1 in FILE:LINE", and for the host
/// "FUNCTION in FILE:LINE [0x1] in MODULE". Older versions print "0x1 in FILE:LINE:FUNCTION" and
/// "MODULE (FUNCTION + 0x1) [0x1]". Any part may be absent.
protocol::StackFrame device_frame(std::string_view text) {
  protocol::StackFrame frame;
  frame.module = clipped(past(past(text, "[0x"), "] in "));
  text = trim(up_to(text, "[0x"));
  if (text.starts_with("0x")) text = past(text, " in ");
  const auto symbol = take_old_offset(text);
  auto place = source_place(past(text, " in "));
  auto function = up_to(text, " in ");
  for (auto colon = text.find(':'); colon != kNotFound && place.line == 0;
       colon = text.find(':', colon + 1)) {
    const auto number = up_to(text.substr(colon + 1, 12), ":");
    if (!all_digits(number) || text.size() == colon + 1 + number.size()) continue;
    place = {text.substr(0, colon), leading_count(number)};
    function = text.substr(colon + number.size() + 2);
  }
  if (place.line > 0) {
    frame.file = clipped(place.file);
    frame.line = place.line;
  } else if (contains(symbol, " + 0x") || (contains(function, "/") && !contains(function, "("))) {
    frame.module = clipped(function);
    function = up_to(symbol, " + 0x");
  }
  frame.function = clipped(up_to(up_to(function, "+0x"), ":0x"));
  return frame;
}

/// Parses the compute-sanitizer runs on one output stream. Runs overlap if each MPI rank has one.
class Runs {
 public:
  [[nodiscard]] bool is_running() const { return running_ > 0; }

  void take(std::string_view text, Results& into) {
    if (text.starts_with("   ")) {
      if (record_) take_detail(*record_, trim(text));
      return;
    }
    close(into);
    text = trim(text);
    if (text == "COMPUTE-SANITIZER" || text == "CUDA-MEMCHECK") {
      if (running_++ == 0) has_fault_ = is_incomplete_ = false;
    } else if (text.starts_with("ERROR SUMMARY: ") || text.starts_with("RACECHECK SUMMARY: ")) {
      if (!contains(text, "were not printed")) summarize(text, into);
    } else if (text.starts_with("LEAK SUMMARY: ")) {
      if (!has_fault_ && leading_count(past(text, ": ")) > 0)
        report(sanitizer_finding(kComputeSanitizer, "leak", clipped(past(text, ": "))), into);
    } else if (contains(text, "process didn't terminate successfully")) {
      has_crashed_ = true;
    } else if (holds_any(text, kDeviceStartupFailures)) {
      report(compute_sanitizer_finding(clipped(text)), into);
      has_crashed_ = false;
      if (running_ > 0) --running_;
    } else if (!text.empty() && !text.ends_with('=') && !ascii_lower(text).starts_with("info:")) {
      open(text);  // what `--print-level info` adds does not affect the program
    }
  }

  void end(Results& into) {
    close(into);
    if (has_crashed_ || is_running())
      report(sanitizer_finding(kComputeSanitizer, kNotChecked,
                               "compute-sanitizer did not get to its summary"),
             into);
  }

 private:
  void open(std::string_view heading) {
    auto& record = record_.emplace(compute_sanitizer_finding(clipped(heading)));
    // Scripts also print lines that start with "========= ", so a doubtful heading counts only if
    // more of a report follows it.
    needs_stack_ = record.kind == kOtherKind ? !(is_running() && heading.starts_with("Error: "))
                                             : !is_running() && record.kind != kNotChecked;
    has_host_stack_ = is_in_details_ = false;
    if (contains(heading, "Race reported between"))
      add_frame(record, device_frame(past(heading, " access at ")));
    if (record.kind == "deadlock" && contains(heading, "+0x"))
      add_frame(record, device_frame(heading.substr(heading.rfind(" at ") + 4)));
  }

  void take_detail(Finding& record, std::string_view text) {
    const bool is_frame = text.starts_with("Device Frame:") || text.starts_with("Host Frame:");
    needs_stack_ &= record.kind == kOtherKind;
    if (text.starts_with("Saved host backtrace")) {
      is_in_details_ = std::exchange(has_host_stack_, true);
      if (is_in_details_) add_detail(record, clipped(text));
    } else if (is_frame && !is_in_details_) {
      add_frame(record, device_frame(past(text, ":")));
    } else if (text.starts_with("at ") && record.stack.empty()) {
      add_frame(record, device_frame(text.substr(3)));
    } else if (text.starts_with("in ") && has_host_stack_ && !record.stack.empty()) {
      if (!is_in_details_) record.stack.back().module = clipped(text.substr(3));
    } else {
      if (record.stack.empty() && contains(text, " Thread (") && contains(text, " at "))
        add_frame(record, device_frame(past(text, " at ")));
      add_detail(record, clipped(text));
    }
  }

  void report(Finding finding, Results& into) {
    (finding.kind == kNotChecked ? is_incomplete_ : has_fault_) = true;
    into.findings.push_back(std::move(finding));
  }

  void close(Results& into) {
    if (record_ && !(needs_stack_ && record_->stack.empty())) report(std::move(*record_), into);
    record_.reset();
  }

  void summarize(std::string_view text, Results& into) {
    if (!has_fault_ && !is_incomplete_) {
      if (leading_count(past(text, ": ")) > 0 && !text.ends_with("(0 errors, 0 warnings)")) {
        report(unlisted_finding(kComputeSanitizer, text), into);
      } else if (has_crashed_) {
        report(sanitizer_finding(
                   kComputeSanitizer, kNotChecked,
                   "the program crashed or was killed, so the rest of it was not checked"),
               into);
      }
    }
    if (!is_incomplete_ && !has_crashed_) mark_checked(into, kComputeSanitizer);
    has_crashed_ = false;
    if (running_ > 0) --running_;
    if (running_ == 0) has_fault_ = is_incomplete_ = false;
  }

  std::optional<Finding> record_;
  bool needs_stack_ = false;
  bool has_host_stack_ = false;
  /// Whether a second backtrace has begun, which shows where the memory was allocated or freed.
  bool is_in_details_ = false;
  /// The number of runs that have printed their banner but no summary yet.
  std::size_t running_ = 0;
  bool has_fault_ = false;
  bool is_incomplete_ = false;
  bool has_crashed_ = false;
};

class ComputeSanitizerReader : public LineReader {
 public:
  void take(const Line& line, Results& into) override {
    const auto [stream, text] = bare_line(line.text);
    auto rest = after_prefix(text);
    if (!rest) rest = after_own_prefix(text);
    if (!rest) rest = after_own_prefix(line.text);  // a prefix can look like a label
    if (!rest) return;
    state_of(streams_, stream, [&](Runs& other) { other.end(into); }).take(*rest, into);
  }

  /// With the default prefix every line contains a cue, so only a custom prefix needs all lines.
  [[nodiscard]] bool is_inside() const override { return !own_prefixes_.empty(); }

  void finish(Results& into) override {
    for (auto& [stream, runs] : streams_) runs.end(into);
  }

 private:
  static std::optional<std::string_view> after_prefix(std::string_view text) {
    const auto at = text.find(kPrefix);
    if (at == kNotFound || text.substr(0, at).ends_with('=')) return std::nullopt;
    return text.substr(at + kPrefix.size());
  }

  /// Returns the text after a custom prefix. `--prefix` replaces the equals signs, and the banner
  /// line reveals the prefix. That banner does not start a run, since a script's heading can look
  /// the same and would never get a summary.
  std::optional<std::string_view> after_own_prefix(std::string_view text) {
    constexpr std::size_t kMostPrefixes = 256;
    const auto prefix = up_to(text, " ");
    const auto rest = text.substr(prefix.size());
    if (rest == kBanner) {
      if (own_prefixes_.size() < kMostPrefixes) own_prefixes_.insert(clipped(prefix));
      return std::nullopt;
    }
    if (!own_prefixes_.contains(prefix)) return std::nullopt;
    return without_prefix(rest, " ");
  }

  ByStream<Runs> streams_;
  std::set<std::string, std::less<>> own_prefixes_;
};

}  // namespace

Finding compute_sanitizer_finding(std::string_view heading) {
  const auto label = ascii_lower(up_to(heading.substr(0, 10), ":"));
  const bool is_warning = among(label, "warn warning");
  if (is_warning || among(label, "error fatal")) heading = trim(past(heading, ":"));
  auto finding = sanitizer_finding(
      kComputeSanitizer,
      holds_any(heading, kDeviceStartupFailures) ? kNotChecked : kind_by(kDeviceWordings, heading),
      heading);
  if (finding.kind != kNotChecked &&
      (is_warning || finding.kind == "unused-memory" || contains(heading, "CUDA API Warning") ||
       heading.starts_with("Malloc/Free Warning")))
    finding.level = "warning";
  return finding;
}

TextFormat compute_sanitizer_format() {
  return {{kPrefix, kBanner}, make<ComputeSanitizerReader>};
}

}  // namespace heddle::results
