#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "support/base/text.h"

// What has been read from a job's output and files. As with events.h, the names are the journal's.
namespace heddle::protocol {

struct StackFrame {
  std::string function;
  /// Relative to the workspace if `own`; otherwise as the tool wrote it.
  std::string file;
  int line = 0;
  /// The program or library.
  std::string module;
  /// The frame is in the user's own code.
  bool own = false;

  static void fields(auto& self, auto&& field) {
    field("function", self.function);
    field("file", self.file);
    field("line", self.line);
    field("module", self.module);
    field("own", self.own);
  }
};

/// The families of findings.
constexpr std::string_view kSanitizer = "sanitizer";
/// From a compiler, a linker, a build tool, a linter or a problem matcher.
constexpr std::string_view kDiagnostic = "diagnostic";
/// About a test run as a whole: "no-tests" or "all-unsupported".
constexpr std::string_view kTestRun = "test-run";
/// About what could not be read: "unreadable", "no-files", "no-figure" or "too-many".
constexpr std::string_view kInput = "input";

/// The kind for a sanitizer that never attached, or did not get to its end.
constexpr std::string_view kNotChecked = "not-checked";

struct Finding {
  std::string family;
  /// "valgrind", "compute-sanitizer", "asan", "clang-tidy", "ctest", a matcher's owner.
  std::string tool;
  /// In lower case with hyphens, as "invalid-write"; for a diagnostic its flag, check or code.
  std::string kind;
  /// "error" or "warning".
  std::string level;
  /// One line.
  std::string message;
  /// The place in the user's own code, relative to the workspace; failing that the tool's own.
  std::string file;
  int line = 0;
  int column = 0;
  /// The stack's frames, the innermost first.
  std::vector<StackFrame> stack;
  /// What else the tool said: the thread, the address, where the memory came from.
  std::string details;
  /// How often the finding was reported.
  int count = 1;

  static void fields(auto& self, auto&& field) {
    field("family", self.family);
    field("tool", self.tool);
    field("kind", self.kind);
    field("level", self.level);
    field("message", self.message);
    field("file", self.file);
    field("line", self.line);
    field("column", self.column);
    field("stack", self.stack);
    field("details", self.details);
    field("count", self.count);
  }
};

struct TestCase {
  static constexpr bool kOmitsEmpty = true;

  /// "ctest", "googletest", "catch2", "pytest", "junit", "test-backend-ops", "hrx".
  std::string tool;
  /// The name is the same whether it is read from a tool's console output or from its file. Empty
  /// for a test that the tool has only counted.
  std::string name;
  /// "passed", "failed", "skipped" or "unsupported". A test that is repeated has a case each time.
  std::string status;
  std::optional<double> seconds;
  /// Why the test did not pass.
  std::string message;
  std::string file;
  int line = 0;

  static void fields(auto& self, auto&& field) {
    field("tool", self.tool);
    field("name", self.name);
    field("status", self.status);
    field("seconds", self.seconds);
    field("message", self.message);
    field("file", self.file);
    field("line", self.line);
  }
};

/// One benchmark's figure. The repetitions within one process are already taken together.
struct Measurement {
  std::string tool;
  /// The name is the same whether it is read from a tool's console output or from its file.
  std::string name;
  /// Every time is in "s". Others are as "tokens/s", "FLOPS", "B/s".
  std::string unit;
  /// Finite, and above 0.
  double value = 0;

  static void fields(auto& self, auto&& field) {
    field("tool", self.tool);
    field("name", self.name);
    field("unit", self.unit);
    field("value", self.value);
  }
};

/// What one file holds, or the output of the current step. Much of it comes in several events.
struct Results {
  static constexpr std::string_view kType = "results";
  /// A path in the workspace, or "ARTIFACT: PATH"; empty for the step's output.
  std::string source;
  std::vector<Finding> findings;
  std::vector<TestCase> tests;
  std::vector<Measurement> benchmarks;
  /// The sanitizers that were seen to run to their end.
  Strings checked;

  [[nodiscard]] bool empty() const {
    return findings.empty() && tests.empty() && benchmarks.empty() && checked.empty();
  }

  static void fields(auto& self, auto&& field) {
    field("source", self.source);
    field("findings", self.findings);
    field("tests", self.tests);
    field("benchmarks", self.benchmarks);
    field("checked", self.checked);
  }
};

}  // namespace heddle::protocol
