#include "output/terminal/sarif.h"

#include <map>

#include "output/export/contents.h"
#include "output/export/markup.h"
#include "output/export/report_formats.h"
#include "results/findings/finding_key.h"

namespace heddle::output {
namespace {

using expr::Array;
using expr::Object;
using expr::Value;

/// One finding, merged across all the jobs that have it.
struct MergedFinding {
  const history::FindingRow* row;
  const ReportedJob* first_job;
  Array jobs;
  std::string age;
  double count = 0;
};

/// Makes a SARIF message, in which braces would be placeholders and "[text](target)" a link.
Value message_of(std::string_view text) {
  auto escaped = replace_all(replace_all(valid_text(text), "{", "{{"), "}", "}}");
  if (contains(escaped, "]("))
    escaped = replace_all(replace_all(replace_all(escaped, "\\", "\\\\"), "[", "\\["), "]", "\\]");
  return Object{{"text", escaped}};
}

Value stack_of(const std::vector<protocol::StackFrame>& stack) {
  Array frames;
  for (const auto& each : stack) {
    auto location = each.file.empty() ? Object() : sarif_location(each.file, each.line, 0);
    if (!each.function.empty()) {
      location.set(
          "logicalLocations",
          Array{Object{{"fullyQualifiedName", valid_text(each.function)}, {"kind", "function"}}});
    }
    Object frame{{"location", std::move(location)}, {"properties", Object{{"own", each.own}}}};
    if (!each.module.empty()) frame.set("module", valid_text(each.module));
    frames.emplace_back(std::move(frame));
  }
  return Object{{"frames", std::move(frames)}};
}

std::string rule_of(const protocol::Finding& finding) {
  return valid_text(cat(finding.tool, '/', finding.kind));
}

Value result_of(const MergedFinding& merged) {
  const auto& finding = merged.row->finding;
  // Code scanning accepts no result without a location, so such a finding gets its job's location.
  const auto& job = merged.first_job->row.added;
  const auto location = finding.file.empty()
                            ? sarif_location(job.file, job.line, 0)
                            : sarif_location(finding.file, finding.line, finding.column);
  Object result{
      {"ruleId", rule_of(finding)},
      {"level", finding.level == "error" ? "error" : "warning"},
      {"message", message_of(trim(cat(finding.message.empty() ? finding.kind : finding.message,
                                      '\n', finding.details)))},
      {"locations", Array{location}},
      {"partialFingerprints", Object{{"heddle/v1", merged.row->fingerprint}}},
      {"occurrenceCount", merged.count},
      {"properties", Object{{"family", valid_text(finding.family)}, {"jobs", merged.jobs}}}};
  if (!finding.stack.empty()) result.set("stacks", Array{stack_of(finding.stack)});
  if (!merged.age.empty()) result.set("baselineState", merged.age == "new" ? "new" : "unchanged");
  return result;
}

std::vector<MergedFinding> fold_across_jobs(const Contents& run) {
  std::vector<MergedFinding> all;
  std::map<std::string, std::size_t> positions;
  for (const auto& job : run.jobs) {
    for (const auto& row : job.results.findings) {
      const auto [entry, is_new] =
          positions.try_emplace(results::fold_key(row.finding), all.size());
      if (is_new) all.push_back({&row, &job});
      auto& merged = all[entry->second];
      merged.jobs.emplace_back(valid_text(job.row.title));
      merged.count += row.finding.count;
      if (merged.age.empty() || row.age == "new") merged.age = row.age;
    }
  }
  return all;
}

}  // namespace

std::string to_sarif(const ReportedRun& run) {
  const Contents contents(run);
  Array rules;
  Array results;
  Strings rule_ids;
  for (const auto& merged : fold_across_jobs(contents)) {
    const auto& finding = merged.row->finding;
    results.push_back(result_of(merged));
    if (has(rule_ids, rule_of(finding))) continue;
    rule_ids.push_back(rule_of(finding));
    rules.emplace_back(
        Object{{"id", rule_ids.back()},
               {"shortDescription", message_of(cat(finding.tool, ": ", finding.kind))}});
  }
  // A run that never reached its checks must not look like one that found nothing. Code scanning
  // refuses all results of an unsuccessful execution, so a run with results counts as successful.
  const bool is_whole = !results.empty() || !contents.totals.checked.empty() ||
                        run.view.conclusion() == history::Status::success;
  const Value invocation =
      Object{{"executionSuccessful", is_whole},
             {"properties", Object{{"conclusion", name_of(run.view.conclusion())}}}};
  return sarif_log(run.version, std::move(rules), std::move(results),
                   {{"invocations", Array{invocation}}});
}

}  // namespace heddle::output
