#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "support/base/text.h"

// What earlier runs say about a job's results. The judgement is in the journal, so that a report
// stays the same when those runs are gone.
namespace heddle::history {

/// One benchmark against its baseline.
struct Comparison {
  std::string tool;
  std::string name;
  std::string unit;
  /// The value is null if the benchmark is missing from this run.
  std::optional<double> value;
  /// The baseline is null if the benchmark is new.
  std::optional<double> baseline;
  /// "regression", "improvement", "unchanged", "new", "missing", or "not-judged" for a unit of
  /// which it is not known whether higher is better.
  std::string verdict;
  /// How the tolerance was found: "spread" between runs, or "fixed" with too little history. The
  /// rule is empty if the benchmark was not compared.
  std::string rule;
  /// The largest change for the worse that counts as unchanged, as a fraction of `baseline`.
  double tolerance = 0;
  /// How many figures had this name. Of several, the median is judged.
  int cases = 1;
  /// Why the figure is not to be trusted, as "the GPU throttled (thermal)"; or empty.
  std::string caveat;
  /// The base branch's figures and their runs' numbers, the oldest first.
  std::vector<double> history;
  std::vector<int> runs;

  static void fields(auto& self, auto&& field) {
    field("tool", self.tool);
    field("name", self.name);
    field("unit", self.unit);
    field("value", self.value);
    field("baseline", self.baseline);
    field("verdict", self.verdict);
    field("rule", self.rule);
    field("tolerance", self.tolerance);
    field("cases", self.cases);
    field("caveat", self.caveat);
    field("history", self.history);
    field("runs", self.runs);
  }
};

/// A job has this record if it has results, had them on the base branch, or has `fail-on`.
struct JobJudged {
  static constexpr std::string_view kType = "job-judged";
  /// The hardware that figures are compared on: "H100", or without a GPU "the CPU of lab".
  std::string hardware;
  /// The base branch's latest run of this job; 0 if there is none, and no finding is new or known.
  int base_run = 0;
  /// The fingerprints of the findings that the base branch has too.
  Strings known;
  /// The names of the tests that have both passed and failed on this commit.
  Strings flaky;
  std::vector<Comparison> benchmarks;
  /// Sentences on how the job was judged, such as that the history was too short.
  Strings notes;
  /// Sentences on why `fail-on` fails the job.
  Strings failures;

  static void fields(auto& self, auto&& field) {
    field("hardware", self.hardware);
    field("base_run", self.base_run);
    field("known", self.known);
    field("flaky", self.flaky);
    field("benchmarks", self.benchmarks);
    field("notes", self.notes);
    field("failures", self.failures);
  }
};

}  // namespace heddle::history
