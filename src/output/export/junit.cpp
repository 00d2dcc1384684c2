#include "output/export/contents.h"
#include "output/export/markup.h"
#include "output/export/report_formats.h"
#include "support/base/timestamp.h"

namespace heddle::output {
namespace {

constexpr std::size_t kLongestText = 16'384;

struct Tally {
  std::size_t tests = 0;
  std::size_t failures = 0;
  std::size_t errors = 0;
  std::size_t skipped = 0;

  /// `verdict` is the name of the element that says why a case did not pass, or empty.
  void count(std::string_view verdict) {
    ++tests;
    failures += verdict == "failure" ? 1U : 0U;
    errors += verdict == "error" ? 1U : 0U;
    skipped += verdict == "skipped" ? 1U : 0U;
  }

  [[nodiscard]] Markup attributes() const {
    return fill(R"(tests="{}" failures="{}" errors="{}" skipped="{}")", tests, failures, errors,
                skipped);
  }
};

struct Case {
  protocol::TestCase test;
  std::string_view verdict;
  /// The text of <system-out>, for a case that passed.
  std::string output;
};

Case case_of(const history::TestRow& row) {
  const auto& status = row.test.status;
  std::string_view verdict = status == "failed" ? "failure" : "skipped";
  if (status == "passed") verdict = "";
  return {row.test, verdict,
          row.flaky ? "flaky: it has both passed and failed on this commit" : ""};
}

std::string describe_problems(const std::vector<ReportedProblem>& problems) {
  std::string text;
  for (const auto& problem : problems) {
    text += cat(problem.label, problem.label.empty() ? "" : ": ", problem.text,
                problem.place.empty() ? "" : " at ", problem.place, '\n');
    for (const auto& line : problem.output) text += cat("  | ", line, '\n');
  }
  return text;
}

/// Returns the case for the job itself. Without it, a job that fails outside its tests would look
/// green.
Case case_of(const ReportedJob& job) {
  const auto& row = job.row;
  const auto status = row.status();
  Case own{{"heddle", "job " + row.title, std::string(name_of(status)),
            row.kept ? row.kept->seconds : row.seconds, describe_problems(job.problems),
            row.added.file, row.added.line},
           "error"};
  if (has_failed(status)) own.verdict = "failure";
  if (status == history::Status::skipped) own.verdict = "skipped";
  if (status == history::Status::success) return {own.test, "", own.test.message};
  if (own.test.message.empty()) own.test.message = job.remarks();
  return own;
}

class JunitDocument {
 public:
  void add_case(std::string_view suite, const Case& each) {
    const auto& test = each.test;
    in_suite_.count(each.verdict);
    in_all_.count(each.verdict);
    Markup inner;
    if (!each.verdict.empty()) {
      const auto message = brief(first_line(trim(test.message)));
      inner.add(R"(<{} type="{}" message="{}">{}</{}>)", each.verdict, test.status,
                message.empty() ? test.status : message, brief(test.message, kLongestText),
                each.verdict);
    }
    inner += fill_if("<system-out>{}</system-out>", each.output);
    cases_.add("    <testcase classname=\"{}\" name=\"{}\" time=\"{}\"{}{}>{}</testcase>\n", suite,
               test.name, test.seconds.value_or(0), fill_if(R"( file="{}")", test.file),
               test.line > 0 ? fill(R"( line="{}")", test.line) : Markup(), inner);
  }

  void end_suite(std::string_view name, double start_time, double seconds) {
    suites_.add("  <testsuite name=\"{}\" {} time=\"{}\" timestamp=\"{}\">\n{}  </testsuite>\n",
                name, in_suite_.attributes(), seconds, iso_timestamp(start_time).substr(0, 19),
                cases_);
    in_suite_ = {};
    cases_ = {};
  }

  [[nodiscard]] std::string finish(const history::RunView& view) const {
    return fill(
               "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
               "<testsuites name=\"heddle run {}\" {} time=\"{}\">\n{}</testsuites>\n",
               view.started.run, in_all_.attributes(), view.seconds, suites_)
        .source();
  }

  [[nodiscard]] bool is_green() const { return in_all_.failures + in_all_.errors == 0; }

 private:
  Tally in_suite_;
  Tally in_all_;
  Markup cases_;
  Markup suites_;
};

}  // namespace

std::string to_junit(const ReportedRun& run) {
  const Contents contents(run);
  const auto& view = run.view;
  JunitDocument document;
  for (const auto& job : contents.jobs) {
    const auto& row = job.row;
    const auto own = case_of(job);
    document.add_case(row.title, own);
    for (const auto& test : job.results.tests) document.add_case(row.title, case_of(test));
    document.end_suite(row.title, row.host.empty() ? view.start_time : row.start_time,
                       own.test.seconds.value_or(0));
  }
  if (!contents.problems.empty() ||
      (document.is_green() && view.conclusion() != history::Status::success)) {
    const protocol::TestCase own{"heddle", "run", std::string(name_of(view.conclusion())), 0,
                                 describe_problems(contents.problems)};
    document.add_case("heddle", {own, "error"});
    document.end_suite("heddle", view.start_time, 0);
  }
  return document.finish(view);
}

}  // namespace heddle::output
