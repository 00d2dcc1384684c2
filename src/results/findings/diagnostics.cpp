// Reads the errors and warnings of gcc, clang, clang-tidy, nvcc and rustc.

#include <utility>

#include "results/findings/finding_formats.h"
#include "results/format/report_text.h"
#include "support/base/text.h"
#include "support/os/files.h"

namespace heddle::results {
namespace {

using protocol::Finding;
using protocol::Results;

/// Whether `path` is a compiler's source file. Make, Ruby and mypy print messages of the same form
/// about their own files.
bool is_compiled(std::string_view path) {
  const auto name = file_name(path);
  if (!contains(name, ".")) return contains(path, "include/");
  return among(ascii_lower(name.substr(name.rfind('.') + 1)),
               "c cc cpp cxx c++ cppm ixx h hh hpp hxx h++ cu cuh hip cl inl inc ipp tpp tcc def "
               "m mm s rs");
}

/// Parses "LEVEL: MESSAGE", where nvcc's " #CODE" or rustc's "[CODE]" may follow the level.
std::optional<Finding> diagnostic_in(std::string_view text) {
  const auto head = without_prefix(without_prefix(up_to(text, ": "), "fatal "), "catastrophic ");
  const auto level = up_to(up_to(head, " #"), "[");
  const auto message = trim(past(text, ": "));
  if ((level != "error" && level != "warning") || message.empty()) return std::nullopt;
  const auto code = contains(head, " #") ? past(head, " #") : up_to(past(head, "["), "]");
  Finding finding{std::string(protocol::kDiagnostic), "compiler",
                  clipped(code.empty() ? level : code), std::string(level)};
  finding.message = message;
  return finding;
}

/// Removes a trailing "[-Wflag]", "[-Werror=flag]", "[-Werror,-Wflag]" or "[check,...]" from the
/// message, and makes the flag or check the finding's kind.
void take_flag(Finding& finding) {
  const std::string_view message = finding.message;
  const auto open = message.rfind(" [");
  if (open == kNotFound || !message.ends_with(']')) return;
  const auto list = message.substr(open + 2, message.size() - open - 3);
  const auto flag = up_to(without_prefix(list, "-Werror,"), ",");
  if (contains(list, " ") || !contains(flag, "-") || is_digit(flag[0])) return;
  if (flag[0] != '-') finding.tool = "clang-tidy";
  finding.kind = replace_all(clipped(flag), "-Werror=", "-W");
  if (finding.kind.ends_with('=')) finding.kind.pop_back();
  finding.message.resize(open);
}

/// Parses "LOCATION: LEVEL: MESSAGE", also after a build tool's prefix such as Cargo's
/// "warning: crate: ".
std::optional<Finding> placed_finding_in(std::string_view text) {
  for (int part = 0; part < 4 && !text.empty(); ++part) {
    const auto head = trim(up_to(text, ": "));
    text = past(text, ": ");
    auto place = source_place(head);
    const auto open = head.rfind('(');
    const bool is_nvcc = open != kNotFound && head.ends_with(')') &&
                         all_digits(head.substr(open + 1, head.size() - open - 2));
    if (is_nvcc) place = {head.substr(0, open), leading_count(head.substr(open + 1))};
    if (place.line == 0 || !is_compiled(place.file)) continue;
    auto finding = diagnostic_in(text);
    // Boost.Test reports a failed check in this form, and the gold linker a missing symbol.
    if (!finding || finding->message.starts_with("in \"") ||
        finding->message.starts_with("undefined reference to "))
      break;
    if (is_nvcc || place.file.ends_with(".rs")) {
      finding->tool = is_nvcc ? "nvcc" : "rustc";
    } else {
      take_flag(*finding);
    }
    finding->message = clipped(finding->message);
    set_place(*finding, place);
    return finding;
  }
  return std::nullopt;
}

/// Returns the name of the lint in one of rustc's notes, or "" if the note names none.
std::string lint_in(std::string_view note) {
  if (contains(note, "rust-clippy") && contains(note, ".html#"))
    return cat("clippy::", clipped(past(note, ".html#")));
  if (!note.starts_with("= note: `")) return "";
  const auto quoted = up_to(past(note, "`"), "`");
  if (quoted.starts_with("#[")) return clipped(up_to(past(quoted, "("), ")"));
  return quoted.starts_with('-') ? replace_all(clipped(past(quoted, " ")), "-", "_") : "";
}

class DiagnosticsReader : public LineReader {
 public:
  void take(const Line& line, Results& into) override {
    const auto text = bare_line(line.text).text;
    if (auto heading = std::exchange(heading_, std::nullopt);
        heading && trim(text).starts_with("--> ")) {
      open_rust(std::move(*heading), source_place(past(text, "--> ")), into);
    } else if (rust_lines_ > 0) {
      take_rust(text, into);
    } else if (auto finding = placed_finding_in(text)) {
      close(into);
      last_ = std::move(finding);
      last_->stack = std::exchange(instantiation_, {});
    } else if (text.ends_with("   required from here")) {
      instantiation_ = {frame_at(text)};
    } else if (last_ && contains(text, ": note: in instantiation of ")) {
      add_frame(*last_, frame_at(text));
    } else if (heading_ = diagnostic_in(text); heading_) {
      heading_->message = clipped(heading_->message);
    }
  }

  [[nodiscard]] bool is_inside() const override { return heading_ || rust_lines_ > 0; }

  void finish(Results& into) override { close(into); }

 private:
  static constexpr int kMostRustLines = 200;
  static constexpr std::size_t kMostLints = 500;

  static protocol::StackFrame frame_at(std::string_view text) {
    const auto place = source_place(up_to(text, ": "));
    return {"", clipped(place.file), place.line};
  }

  void open_rust(Finding finding, const SourcePlace& place, Results& into) {
    if (place.line == 0 || !place.file.ends_with(".rs")) return;
    close(into);
    finding.tool = "rustc";
    set_place(finding, place);
    last_ = std::move(finding);
    rust_lines_ = kMostRustLines;
  }

  void take_rust(std::string_view text, Results& into) {
    if (!last_) return;
    const bool has_no_code = last_->kind == last_->level;
    // rustc names a lint only the first time.
    const std::string wording(up_to(last_->message, "`"));
    if (auto lint = lint_in(trim(text)); has_no_code && !lint.empty()) {
      if (lints_.size() < kMostLints && !wording.empty()) lints_[wording] = lint;
      last_->kind = std::move(lint);
    } else if (trim(text).empty() || --rust_lines_ == 0) {
      if (has_no_code && lints_.contains(wording)) last_->kind = lints_[wording];
      close(into);
    }
  }

  void close(Results& into) {
    if (last_) into.findings.push_back(std::move(*last_));
    last_.reset();
    rust_lines_ = 0;
  }

  /// The latest finding, to which notes may still be added.
  std::optional<Finding> last_;
  /// The location at which gcc says the template of the next diagnostic was instantiated.
  std::vector<protocol::StackFrame> instantiation_;
  /// A diagnostic without a location, which is rustc's if the next line is "--> LOCATION".
  std::optional<Finding> heading_;
  /// How many more lines may belong to `last_`, if `last_` comes from rustc.
  int rust_lines_ = 0;
  /// The names of rustc's lints, keyed by the part of their message before the first backquote.
  std::map<std::string, std::string> lints_;
};

}  // namespace

TextFormat diagnostics_format() {
  return {{"error: ", "warning: ", "error #", "warning #", "error[E", "error\x1b[0m",
           "warning\x1b[0m", "required from here", "in instantiation of "},
          make<DiagnosticsReader>};
}

}  // namespace heddle::results
