#include <algorithm>

#include "history/comparisons.h"
#include "output/export/contents.h"
#include "output/export/markup.h"
#include "output/terminal/console.h"
#include "output/terminal/summary.h"

namespace heddle::output {
namespace {

using Problems = std::vector<ReportedProblem>;

/// Adds the first few of `found`, and says how many more there are.
void add_some(Problems found, std::string_view noun, Problems& problems) {
  constexpr std::size_t kMost = 3;
  if (found.size() > kMost + 1) {
    const auto& next = found[kMost];
    found[kMost] = {next.is_fault, "", "and " + count_of(found.size() - kMost, cat("more ", noun)),
                    "", next.anchor};
    found.resize(kMost + 1);
  }
  for (auto& problem : found) {
    problem.text = brief(problem.text, 400);
    problem.place = brief(problem.place);
    problems.push_back(std::move(problem));
  }
}

Problems failed_steps(const ReportedJob& job) {
  Problems found;
  for (std::size_t at = 0; at < job.row.steps.size(); ++at) {
    const auto& step = job.row.steps[at];
    if (!went_wrong(step, job.row)) continue;
    const auto message = step.finished ? first_line(step.finished->message) : "did not finish";
    found.push_back({true, "step", cat(step.started.name, message.empty() ? "" : ": ", message),
                     place_of(step.started.file, step.started.line), job.step_anchor(at),
                     last_lines(job.log, step)});
  }
  return found;
}

/// Returns what went wrong outside the job's steps. A job that failed gets at least one reason,
/// unless it `is_explained` already.
Problems job_problems(const ReportedJob& job, bool is_explained) {
  const auto& row = job.row;
  const auto status = row.status();
  const auto failures = row.judged ? row.judged->failures : Strings();
  Problems found;
  for (const auto& failure : failures) found.push_back({true, "gate", failure, "", job.anchor()});
  for (const auto& gpu : row.quarantined)
    found.push_back({true, "GPU", describe(gpu), "", job.anchor()});
  const bool has_failed = status == history::Status::failure || status == history::Status::lost ||
                          row.finished.timed_out;
  auto why = row.finished.message;
  if (why.empty() && row.concluded && (has_failed || status == history::Status::no_host))
    why = row.concluded->reason;
  if (!failures.empty() && contains(why, failures.front())) why.clear();
  if (why.empty() && (has_failed || status == history::Status::no_host) && !is_explained &&
      found.empty())
    why = row.lost ? "its run died before it had a result" : "it gave no reason";
  if (row.concluded && row.concluded->not_approved)
    found.push_back({false, "not approved", row.concluded->reason, "", job.anchor()});
  if (!why.empty()) {
    found.push_back({has_failed, status == history::Status::no_host ? "no host" : "job", why,
                     place_of(row.added.file, row.added.line), job.anchor()});
  }
  return found;
}

void add_findings(const ReportedJob& job, Problems& problems) {
  Problems unchecked;
  Problems errors;
  for (const auto& row : job.results.findings) {
    const auto& finding = row.finding;
    ReportedProblem problem{false, "not checked", cat(finding.tool, ": ", finding.message),
                            history::place_of(finding), job.anchor() + "-findings"};
    if (finding.kind == protocol::kNotChecked) {
      unchecked.push_back(std::move(problem));
    } else if (finding.family == protocol::kTestRun || finding.family == protocol::kInput) {
      problem.label = finding.family == protocol::kInput ? "not read" : "not tested";
      unchecked.push_back(std::move(problem));
    } else if (finding.level == "error" || finding.family == protocol::kSanitizer) {
      problem.is_fault = row.age != "known";
      problem.label = trim(row.age + " finding");
      errors.push_back(std::move(problem));
    }
  }
  add_some(std::move(unchecked), "unchecked result", problems);
  add_some(std::move(errors), "finding", problems);
}

Problems failed_tests(const ReportedJob& job) {
  Problems found;
  for (const auto& [test, flaky, source] : job.results.tests) {
    if (test.status != "failed") continue;
    found.push_back({true, flaky ? "flaky test" : "test", test.name, place_of(test.file, test.line),
                     job.anchor() + "-tests"});
  }
  return found;
}

Problems with_verdict(const ReportedJob& job, const std::string& verdict) {
  Problems found;
  for (const auto& benchmark : job.results.benchmarks) {
    if (benchmark.verdict != verdict) continue;
    found.push_back({verdict == "regression", verdict, history::describe(benchmark), "",
                     job.anchor() + "-benchmarks"});
  }
  return found;
}

}  // namespace

Problems problems_of(const ReportedJob& job) {
  Problems problems;
  add_findings(job, problems);
  add_some(failed_tests(job), "failed test", problems);
  add_some(with_verdict(job, "regression"), "regression", problems);
  add_some(with_verdict(job, "missing"), "missing benchmark", problems);
  auto steps = failed_steps(job);
  const bool is_explained = !steps.empty();
  // The results that were read from the output say more than its last lines do.
  constexpr std::size_t kFewLines = 4;
  for (auto& step : steps) {
    if (step.output.size() > kFewLines && std::ranges::any_of(problems, &ReportedProblem::is_fault))
      step.output.erase(step.output.begin(), step.output.end() - kFewLines);
  }
  add_some(std::move(steps), "failed step", problems);
  add_some(job_problems(job, is_explained), "reason", problems);
  return problems;
}

}  // namespace heddle::output
