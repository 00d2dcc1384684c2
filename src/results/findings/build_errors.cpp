// Reads the errors that stop a build but are not compiler diagnostics about a line of C++: errors
// from the CUDA tools, linkers, compiler drivers, the assembler, CMake, Make and Ninja.

#include <algorithm>
#include <array>
#include <utility>

#include "results/findings/finding_formats.h"
#include "results/format/report_text.h"
#include "support/base/text.h"
#include "support/os/files.h"

namespace heddle::results {
namespace {

using namespace std::string_view_literals;
using protocol::Finding;
using protocol::Results;

constexpr std::string_view kCudaTools = "nvcc ptxas nvlink fatbinary cicc cudafe++";
constexpr std::string_view kLinkers = "ld ld.bfd ld.gold ld.lld lld mold ld.mold nvlink-wrapper";
constexpr std::string_view kDrivers =
    "gcc g++ cc c++ cc1 cc1plus lto1 lto-wrapper collect2 clang clang++ clang-linker-wrapper hipcc "
    "amdclang amdclang++ gfortran f951 <command-line> <built-in>";

/// Link errors that GNU ld prints without the label "error".
constexpr std::array kLinkFaults = {"undefined reference to "sv, "multiple definition of "sv,
                                    "relocation truncated to fit"sv};
constexpr auto kLinkWordings = std::to_array<Wording>({
    {"undefined reference", "undefined-symbol"},
    {"undefined symbol", "undefined-symbol"},
    {"undefined hidden symbol", "undefined-symbol"},
    {"Undefined reference", "undefined-symbol"},
    {"multiple definition", "duplicate-symbol"},
    {"Multiple definition", "duplicate-symbol"},
    {"duplicate symbol", "duplicate-symbol"},
    {"cannot find -l", "missing-library"},
    {"unable to find library", "missing-library"},
    {"library not found", "missing-library"},
});
constexpr std::array kNotFoundWordings = {"not found"sv, "command not found"sv,
                                          "Command not found"sv, "No such file or directory"sv};
/// Follow-up messages that tools print after the actual error.
constexpr std::array kFollowUpMessages = {
    "ld returned "sv,      "linker command failed"sv, "assembly aborted due to errors"sv,
    "final link failed"sv, "ptxas command failed"sv,  "link command failed"sv};

Finding build_error(std::string_view tool, std::string_view message) {
  const auto kind = among(tool, "linker nvlink") ? kind_by(kLinkWordings, message) : kOtherKind;
  return {std::string(protocol::kDiagnostic), std::string(tool),
          std::string(kind == kOtherKind ? "error" : kind), "error", clipped(trim(message))};
}

void set_source_place(Finding& finding, std::string_view text) {
  const auto place = source_place(text);
  if (place.line > 0) set_place(finding, {place.file, place.line});
}

/// Whether `program` is one of `known`, ignoring the folder, target prefix and version suffix:
/// "/usr/bin/aarch64-linux-gnu-gcc-12" counts as "gcc".
bool is_program(std::string_view program, std::string_view known) {
  if (program.empty() || contains(program, " ")) return false;
  auto name = program.substr(program.rfind('/') + 1);
  if (const auto dash = name.rfind('-'); dash != kNotFound && all_digits(name.substr(dash + 1)))
    name = name.substr(0, dash);
  return !name.empty() && (among(name, known) || among(name.substr(name.rfind('-') + 1), known));
}

/// Returns the text after a leading "error: " or similar label, or "" if there is no such label.
std::string_view after_error_label(std::string_view text) {
  for (const auto label : {"error: "sv, "fatal error: "sv, "fatal: "sv, "Error: "sv}) {
    if (text.starts_with(label)) return text.substr(label.size());
  }
  return text.starts_with("internal compiler error: ") ? text : "";
}

/// Parses "nvcc fatal   : MESSAGE" or "ptxas FILE, line 4; error   : MESSAGE".
std::optional<Finding> cuda_error_in(std::string_view text) {
  const auto tool = up_to(text, " ");
  const auto head = trim(up_to(text, " : "));
  if (tool.empty() || !among(tool, kCudaTools) ||
      !(head.ends_with(" fatal") || head.ends_with(" error")))
    return std::nullopt;
  auto finding = build_error(tool, past(text, " : "));
  // nvcc's temporary PTX file has a different name each time and is deleted, so it is no use as a
  // location.
  if (contains(head, ", line ") && !contains(head, "tmpxft_")) {
    finding.file = clipped(up_to(past(head, " "), ", line "));
    finding.line = leading_count(past(head, ", line "));
  }
  return finding;
}

/// Parses "[LINKER: ][LOCATION: ][error: ]undefined reference to `f'" and the other `kLinkFaults`.
std::optional<Finding> link_fault_in(std::string_view text) {
  for (const auto phrase : kLinkFaults) {
    const auto at = text.find(cat(": ", phrase));
    if (at == kNotFound) continue;
    auto place = text.substr(0, at);
    if (contains(place, "warning")) return std::nullopt;
    if (place.ends_with(": error")) place = place.substr(0, place.rfind(':'));
    if (contains(place, ": ")) place = place.substr(place.rfind(": ") + 2);
    auto finding = build_error("linker", up_to(text.substr(at + 2), "; "));
    set_source_place(finding, place);
    return finding;
  }
  return std::nullopt;
}

/// Whether `place` is "FILE(LINE)" with a CUDA or C++ file.
bool is_place_in_cuda_source(std::string_view place) {
  const auto open = place.rfind('(');
  return open != kNotFound && place.ends_with(')') &&
         all_digits(up_to(place.substr(open + 1), ")")) &&
         among(place.substr(0, open).substr(place.rfind('.', open) + 1), "cu cuh h hpp cpp");
}

/// Parses "PROGRAM: error: MESSAGE" and the other single-line errors.
std::optional<Finding> program_error_in(std::string_view text) {
  const auto program = up_to(text, ": ");
  const auto rest = past(text, ": ");
  const auto message = after_error_label(rest);
  const auto reason = message.empty() ? rest : message;
  if (is_program(program, kLinkers) &&
      (!message.empty() || rest.starts_with("cannot ") || rest.starts_with("unrecognized ")))
    return build_error("linker", reason);
  if (is_program(program, kDrivers) && (!message.empty() || rest.starts_with("out of memory")))
    return build_error("compiler", reason);
  if (program == "ninja" && !message.empty()) return build_error("ninja", message);
  if (program == "ccache" && message.starts_with("Could not find compiler"))
    return build_error("compiler", message);
  if (text.starts_with("fatal error: error in backend: ")) return build_error("compiler", rest);
  if (program == "LLVM ERROR") return build_error("compiler", rest);
  // nvcc's back end writes "FILE(LINE): Error: " with a capital E, unlike its front end.
  if (rest.starts_with("Error: ") && is_place_in_cuda_source(program)) {
    const auto open = program.rfind('(');
    auto finding = build_error("nvcc", message);
    set_place(finding, {program.substr(0, open), leading_count(program.substr(open + 1))});
    return finding;
  }
  const bool is_assembler =
      rest.starts_with("Error: ") && (program.starts_with("{standard input}:") ||
                                      ascii_lower(source_place(program).file).ends_with(".s"));
  const bool stops_make = rest.starts_with("*** ") && rest.ends_with(".  Stop.");
  if (!is_assembler && !stops_make && !rest.starts_with("internal compiler error: "))
    return std::nullopt;
  auto finding = stops_make ? build_error("make", up_to(rest.substr(4), "  Stop."))
                            : build_error(is_assembler ? "assembler" : "compiler", message);
  set_source_place(finding, program);
  return finding;
}

/// Parses "make: nvcc: No such file or directory", "a.sh: line 3: nvcc: command not found" or
/// "/bin/sh: 1: nvcc: not found".
std::optional<Finding> missing_tool_in(std::string_view text) {
  const auto parts = words(text, ":");
  if (parts.size() < 3 || std::ranges::count(kNotFoundWordings, parts.back()) == 0)
    return std::nullopt;
  const auto& program = parts[parts.size() - 2];
  const auto& reporter = parts[parts.size() - 3];
  const bool is_started = all_digits(without_prefix(reporter, "line ")) ||
                          among(file_name(up_to(reporter, "[")), "make gmake sh bash");
  if (!is_started) return std::nullopt;
  for (const auto& [tool, programs] : {std::pair("nvcc"sv, kCudaTools),
                                       {"compiler", kDrivers},
                                       {"linker", kLinkers},
                                       {"cmake", "cmake"},
                                       {"make", "make gmake"},
                                       {"ninja", "ninja"}}) {
    if (!is_program(program, programs)) continue;
    auto finding = build_error(tool, cat(program, " was not found; install it, or correct PATH"));
    finding.kind = "missing-program";
    return finding;
  }
  return std::nullopt;
}

/// Parses "CMake Error at FILE:LINE (COMMAND):", "CMake Error in FILE:" or "CMake Error: MESSAGE".
std::optional<Finding> cmake_error_in(std::string_view text) {
  // The errors of `cmake --build` do not mention CMake.
  if ((text.starts_with("Error: /") && text.ends_with(" is not a directory")) ||
      text == "Error: could not load cache" || text.starts_with("Error: not a CMake build dir"))
    return build_error("cmake", past(text, ": "));
  if (!text.starts_with("CMake Error")) return std::nullopt;
  const auto rest = without_prefix(without_prefix(text, "CMake Error"), " (dev)");
  if (rest.starts_with(':')) return build_error("cmake", rest.substr(1));
  if (!rest.ends_with(':') || !(rest.starts_with(" at ") || rest.starts_with(" in ")))
    return std::nullopt;
  auto finding = build_error("cmake", "");
  const auto where = rest.substr(4, rest.size() - 5);
  const auto place = source_place(where.substr(0, where.rfind(" (")));
  set_place(finding, {place.file, place.line});
  return finding;
}

class BuildErrorsReader final : public LineReader {
 public:
  void take(const Line& line, Results& into) override {
    const auto text = bare_line(line.text).text;
    if (open_ && continues(*open_, text) && --lines_left_ > 0) return;
    close(into);
    // rustc quotes its linker's output.
    const auto own = without_prefix(trim(text), "= note: ");
    for (const auto read :
         {cmake_error_in, cuda_error_in, link_fault_in, program_error_in, missing_tool_in}) {
      if (auto finding = read(own)) {
        open(std::move(*finding), trim(bare_line(line.previous).text));
        return;
      }
    }
  }

  [[nodiscard]] bool is_inside() const override { return open_.has_value(); }
  void finish(Results& into) override { close(into); }

 private:
  static constexpr int kMostLines = 200;

  void open(Finding finding, std::string_view previous) {
    const bool is_follow_up = holds_any(finding.message, kFollowUpMessages);
    if (is_follow_up && finding.tool == "compiler")
      finding.tool = contains(finding.message, "ptxas") ? "ptxas" : "linker";
    const auto last_tool = std::exchange(last_tool_, is_follow_up ? "" : finding.tool);
    if (is_follow_up && last_tool == finding.tool) return;
    // GNU ld leaves many errors unlabelled. Its error on the previous line says more than this
    // follow-up message does.
    if (is_follow_up && is_program(up_to(previous, ": "), kLinkers) &&
        !contains(previous, "--help"))
      finding.message = clipped(past(previous, ": "));
    open_ = std::move(finding);
    lines_left_ = kMostLines;
    in_first_paragraph_ = open_->message.empty();
    in_call_stack_ = false;
  }

  /// Adds `text` to `finding` if it is a continuation line, and returns whether it was.
  bool continues(Finding& finding, std::string_view text) {
    if (finding.tool == "cmake") return continues_cmake(finding, text);
    if (!text.starts_with(">>> ")) return false;
    // lld writes ">>> referenced by a.c:1 (/src/a.c:1)".
    const auto place = text.substr(text.rfind(' ') + 1);
    if (finding.file.empty()) set_source_place(finding, up_to(without_prefix(place, "("), ")"));
    add_detail(finding, clipped(trim(text.substr(4))));
    return true;
  }

  bool continues_cmake(Finding& finding, std::string_view text) {
    if (text.starts_with("Call Stack (")) {
      in_call_stack_ = true;
    } else if (trim(text).empty()) {
      in_first_paragraph_ = in_first_paragraph_ && finding.message.empty();
    } else if (!text.starts_with("  ")) {
      return false;
    } else if (in_call_stack_) {
      const auto place = source_place(up_to(trim(text), " ("));
      add_frame(finding, {"", clipped(place.file), place.line});
    } else if (in_first_paragraph_) {
      finding.message = clipped(trim(cat(finding.message, ' ', trim(text))));
    } else {
      add_detail(finding, clipped(trim(text)));
    }
    return true;
  }

  void close(Results& into) {
    if (open_ && open_->message.empty()) open_->message = "it stopped with an error";
    if (open_) into.findings.push_back(std::move(*open_));
    open_.reset();
  }

  /// The latest finding, to which further lines may still belong.
  std::optional<Finding> open_;
  int lines_left_ = 0;
  bool in_first_paragraph_ = false;
  bool in_call_stack_ = false;
  /// The tool of the last error. A following `kFollowUpMessages` message from that tool is dropped.
  std::string last_tool_;
};

}  // namespace

TextFormat build_errors_format() {
  TextFormat format{
      {"error: ", "error:\x1b", "fatal: ", ": Error: ", "fatal   : ", "error   : ", "CMake Error",
       ": cannot find ", ": cannot open ", ": unrecognized ", ": out of memory", ".  Stop.",
       "LLVM ERROR: ", " not found\n", ": No such file or directory\n", " is not a directory\n",
       "not load cache", "not a CMake build"},
      make<BuildErrorsReader>};
  format.cues.insert(format.cues.end(), kLinkFaults.begin(), kLinkFaults.end());
  return format;
}

}  // namespace heddle::results
