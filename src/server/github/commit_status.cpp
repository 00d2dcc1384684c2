#include "server/github/commit_status.h"

#include <algorithm>
#include <array>

#include "history/comparisons.h"
#include "history/job_failure.h"
#include "history/job_results.h"
#include "output/terminal/terminal.h"
#include "server/state/server_api.h"
#include "support/base/clock.h"
#include "support/base/digest.h"
#include "support/base/unicode.h"
#include "support/os/files.h"
#include "workflow/expr/json.h"

namespace heddle::server {
namespace {

constexpr std::size_t kLongestDescription = 140;
constexpr std::size_t kLongestContext = 255;

/// GitHub takes only UTF-8, and no character of four bytes.
std::string acceptable(std::string_view text) {
  std::string out;
  bool in_pair = false;
  for (const unsigned unit : to_utf16(printable(text))) {
    const bool is_half = unit >= 0xD800 && unit <= 0xDFFF;
    if (!is_half || !in_pair) append_utf8(out, is_half ? 0xFFFDU : unit);
    in_pair = is_half && !in_pair;
  }
  return out;
}

// A merge queue wants the checks that the pull request had, so those two have the same names.
std::string context_for(const Task& task, std::string_view subject) {
  constexpr std::size_t kDigits = 8;
  const bool is_plain =
      task.event == ServedEvent::pull_request || task.event == ServedEvent::merge_group;
  const auto whole = cat("heddle", subject.empty() ? "" : " / ", subject,
                         is_plain ? "" : cat(" (", name_of(task.event), ')'));
  auto context = acceptable(whole);
  if (context == whole && character_count(context) <= kLongestContext) return context;
  return cat(output::shortened(context, kLongestContext - kDigits - 1), ' ',
             to_hex(sha256(whole)).substr(0, kDigits));
}

CommitStatus status_of(CommitState state, std::string_view description) {
  return {.state = state,
          .description = output::shortened(acceptable(description), kLongestDescription)};
}

/// Summarizes the job's results, without those that the text `said` reports as a failed gate.
std::string results_in_brief(const history::JobRow& job, std::string_view said) {
  const auto results = history::results_of(job);
  std::string text;
  for (const auto& [verdict, noun] :
       {std::pair("regression", "regression"), {"missing", "missing benchmark"}}) {
    const auto count = history::count_verdicts(results.benchmarks, verdict);
    if (count > 0 && !contains(said, cat("(fail-on: ", verdict, ')')))
      text += "; " + count_of(count, noun);
  }
  if (!results.findings.empty()) text += "; " + count_of(results.findings.size(), "finding");
  return results.tests.empty() ? text : cat(text, "; tests: ", results.counts.describe());
}

/// A long beginning is cut, so that it does not push the results out of the description.
std::string with_results(std::string_view beginning, const history::JobRow& job) {
  const auto results = results_in_brief(job, beginning.substr(0, kLongestDescription / 2));
  const auto room = kLongestDescription - std::min(results.size(), kLongestDescription / 2);
  return output::shortened(acceptable(beginning), room) + results;
}

std::string cause_of_failure(const history::JobRow& job) {
  if (const auto* step = history::failed_step(job)) return " in " + quote(step->started.name);
  const auto why = history::failure_reason(job);
  return why.empty() ? "" : ": " + why;
}

}  // namespace

std::string name_of(CommitState state) {
  constexpr std::array kNames = {"pending", "success", "failure", "error"};
  return kNames.at(static_cast<std::size_t>(state));
}

std::string CommitStatus::to_json(const std::string& public_url) const {
  return expr::to_json(expr::Object{{"state", name_of(state)},
                                    {"context", context},
                                    {"description", description},
                                    {"target_url", public_url + page}});
}

std::vector<CommitStatus> statuses_of_task(const Task& task, const Outcome& outcome) {
  std::vector<CommitStatus> statuses;
  const auto add = [&](std::string_view subject, CommitState state, std::string_view description) {
    auto& status = statuses.emplace_back(status_of(state, description));
    status.commit = commit_of(task, outcome);
    status.context = context_for(task, subject);
    status.page = page_of_task(task.id);
  };
  if (task.from_fork && outcome.verdict == Verdict::held)
    add("approval", CommitState::pending, "Waiting for a maintainer to approve this commit");
  if (outcome.was_held) add("approval", CommitState::error, "Did not run: " + outcome.note);
  if (task.from_fork && outcome.has_begun) add("approval", CommitState::success, "Approved");
  for (const auto& [file, fault] : outcome.invalid)
    add(file_name(file), CommitState::failure, without_prefix(fault, ".github/workflows/"));
  for (const auto& file : outcome.has_begun ? outcome.fixed_errors : Strings()) {
    if (!file.empty()) add(file_name(file), CommitState::success, "The workflow is valid");
  }
  if (outcome.has_error()) {
    add("", CommitState::error, outcome.note);
  } else if (outcome.has_begun && (task.clears_error || has(outcome.fixed_errors, ""))) {
    add("", CommitState::success, "Started again");
  }
  std::erase_if(statuses, [](const CommitStatus& status) { return status.commit.empty(); });
  return statuses;
}

// Contexts ignore case, and two legs can have one name.
std::string JobStatuses::new_context(const history::JobAdded& job) {
  const auto name = cat(job.workflow, " / ", job.name);
  const int nth = ++namesakes_[fold_case(name)];
  return context_for(task_, nth == 1 ? name : cat(name, " #", nth));
}

std::optional<CommitStatus> JobStatuses::conclude(const history::JobRow& job, bool was_pending) {
  const auto status = job.status();
  const auto lacking = incomplete_.spread_to(job.added);
  const auto blocker =
      status == history::Status::skipped ? blocked_.spread_to(job.added) : std::nullopt;
  const auto reason = job.concluded ? job.concluded->reason : "";
  const auto time = format_duration(job.kept ? job.kept->seconds : job.seconds);
  if (status == history::Status::no_host) {
    incomplete_.add(job.added);
    return status_of(CommitState::error, "No host: " + reason);
  }
  if (status != history::Status::success && status != history::Status::skipped)
    blocked_.add(job.added);
  if (status == history::Status::failure)
    return status_of(CommitState::failure, with_results("Failed" + cause_of_failure(job), job));
  if (status == history::Status::timed_out)
    return status_of(CommitState::failure, "Timed out after " + time);
  // A later run of the commit would post under its legs' names, and leave this error standing.
  const bool is_unexpanded = !was_pending && job.added.matrix.object().empty() &&
                             has(expanding_, cat(job.added.file, ':', file_name(job.added.id)));
  if (is_unexpanded && !lacking && (blocker || status == history::Status::cancelled))
    return std::nullopt;
  if (status == history::Status::cancelled)
    return status_of(CommitState::error, reason.empty() ? "Cancelled" : "Cancelled: " + reason);
  if (status == history::Status::lost)
    return status_of(CommitState::error, "Interrupted: its run has died");
  if (lacking)
    return status_of(CommitState::error,
                     cat("Incomplete: it needs ", *lacking, ", which had no host"));
  if (status == history::Status::success)
    return status_of(CommitState::success, with_results("Passed in " + time, job));
  if (blocker)
    return status_of(CommitState::error, cat("Did not run, since ", *blocker, " did not succeed"));
  if (posts_skipped_) return status_of(CommitState::success, "Skipped: " + reason);
  return was_pending ? std::optional(status_of(CommitState::error, "Did not run: " + reason))
                     : std::nullopt;
}

std::vector<CommitStatus> JobStatuses::update(const history::RunView& view,
                                              const std::string& commit, bool is_live) {
  std::vector<CommitStatus> statuses;
  for (const auto& [number, job] : view.jobs) {
    auto& known = jobs_[number];
    if (known.context.empty()) known.context = new_context(job.added);
    const bool is_over = job.concluded || job.lost;
    const auto progress =
        job.awaits_approval && !is_over
            ? "Waiting for approval of the environment " + quote(job.added.environment)
            : "Queued or running";
    const bool is_pending = !known.progress.empty();
    if (known.is_settled || (known.progress == progress && !is_over)) continue;
    const auto add =
        [&, page = page_of_job(task_.repository, view.started.run, number)](CommitStatus status) {
          status.commit = commit;
          status.context = known.context;
          status.page = page;
          statuses.push_back(std::move(status));
        };
    if (!is_over || (!is_pending && is_live && !job.host.empty()))
      add(status_of(CommitState::pending, progress));
    if (auto last = is_over ? conclude(job, is_pending) : std::nullopt) add(std::move(*last));
    known.progress = progress;
    known.is_settled = is_over;
  }
  return statuses;
}

}  // namespace heddle::server
