#pragma once

#include <string>
#include <vector>

#include "history/run_view.h"

namespace heddle::history {

struct FindingRow {
  protocol::Finding finding;
  std::string fingerprint;
  /// "new" or "known". The age is empty without a run of the base branch.
  std::string age;
  /// The file, or the name of the step, where the finding was first seen.
  std::string source;
};

struct TestRow {
  /// For a test that ran several times, this is a failed run if there is one.
  protocol::TestCase test;
  bool flaky = false;
  std::string source;
};

struct TestCounts {
  std::size_t passed = 0;
  std::size_t failed = 0;
  std::size_t skipped = 0;
  std::size_t unsupported = 0;
  /// Flaky tests also count as passed or failed.
  std::size_t flaky = 0;

  /// Returns "12 passed, 1 failed, 1 flaky", or an empty string without tests.
  [[nodiscard]] std::string describe() const;
};

/// A job's results, each once however many of its steps, files and artifacts held it.
struct JobResults {
  /// Errors come before warnings, and new findings before known ones.
  std::vector<FindingRow> findings;
  std::vector<TestRow> tests;
  TestCounts counts;
  std::vector<Comparison> benchmarks;
  /// The sanitizers that were seen to run to their end.
  Strings checked;
};

/// Until the job is judged, no finding has an age and every benchmark is new.
[[nodiscard]] JobResults results_of(const JobRow& job);
[[nodiscard]] std::size_t count_findings(const JobRow& job);

/// Returns "src/scan.cu:34", or as much of that as is known.
[[nodiscard]] std::string place_of(const protocol::Finding& finding);

}  // namespace heddle::history
