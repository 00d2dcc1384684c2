#include "server/dashboard/rows.h"

#include <algorithm>

#include "server/dashboard/origin.h"
#include "server/state/run_notes.h"
#include "server/state/task_store.h"
#include "support/os/files.h"

namespace heddle::dashboard {
namespace {

using history::Status;
using output::status_icon;

struct Row {
  /// The id by which the script recognizes the row after a refresh.
  std::string id;
  std::string_view status;
  std::string page;
  std::string title;
  Markup badges;
  Markup facts;
  Markup aside;
  Markup buttons;
  Markup below;

  [[nodiscard]] Markup html() const {
    return fill(R"(<li id="{}">{}<div class="what"><p><a href="{}">{}</a> {}</p>)"
                R"(<ul class="facts">{}</ul></div><div class="actions">{}</div>)"
                R"(<div class="aside">{}</div>{}</li>)"
                "\n",
                id, status_icon(status), page, brief(title, 200), badges, facts, buttons, aside,
                below);
  }
};

/// The repository's name is left out if the page shows only one repository.
Markup run_facts(const PageRequest& request, const std::string& repository, int run,
                 const Strings& workflows) {
  Markup out;
  if (request.overview.repositories.size() > 1 && !request.named.contains("name"))
    out.add("<li>{}</li>", repository);
  out += fill_if("<li><b>{}</b></li>", brief(join(workflows), 200));
  if (run != 0) out.add("<li>run {}</li>", run);
  return out;
}

/// Returns what the job does, or what it waits for.
std::string activity_of(const history::JobRow& job) {
  if (job.shown_status() == history::Status::waiting)
    return job.waits_for.empty() ? "waiting" : job.waits_for;
  return job.steps.empty() ? "starting" : job.current_step().started.name;
}

Markup job_progress(const std::string& page, int number, const history::JobRow& job,
                    const Markup& buttons) {
  const bool waits = job.shown_status() == history::Status::waiting;
  const auto doing = brief(activity_of(job));
  const bool holds = job.lease && job.held && !job.held->is_over;
  return fill(R"(<li><a href="{}#job-{}">{}</a><span class="doing {}" title="{}">{}</span>{}{})"
              R"(<span class="aside">{}</span></li>)",
              page, number, brief(job.title), waits ? "warn" : "calm", doing, doing,
              badge("gpu", holds ? history::hardware_of({}, job) : ""),
              fill_if(R"(<div class="actions">{}</div>)", buttons),
              job.host.empty() ? "" : time_since(job.start_time));
}

/// A job that someone must approve is never left out.
Markup progress(const PageRequest& request, const server::TaskRow& row,
                const history::RunView& view) {
  constexpr std::size_t kMost = 6;
  const auto page = server::page_of_run(row.task.repository, row.outcome.run);
  Markup items;
  std::size_t going = 0;
  for (const auto& [number, job] : view.jobs) {
    const auto asked = std::ranges::find(row.waiting_jobs, number, &server::WaitingJob::job);
    if (job.concluded) continue;
    if (asked != row.waiting_jobs.end()) {
      items += job_progress(page, number, job, review_buttons(request, row, *asked));
    } else if (++going <= kMost) {
      items += job_progress(page, number, job, {});
    }
  }
  if (going > kMost) items.add(R"(<li class="aside">and {} more</li>)", going - kMost);
  return fill_if(R"(<ul class="progress">{}</ul>)", items);
}

Markup invalid_reasons(const StringMap& invalid) {
  Markup reasons;
  for (const auto& [file, error] : invalid)
    reasons.add(R"(<p class="reason bad">{}</p>)", brief(error, 500));
  return reasons;
}

Markup run_badges(const history::RunEntry& run, const StringMap& invalid) {
  auto out = badge("bad", run.failed.empty() ? "" : brief(run.failed, 40) + " failed");
  if (run.conclusion == Status::cancelled || run.conclusion == Status::incomplete ||
      run.conclusion == Status::lost || run.conclusion == Status::unreadable)
    out += badge(output::tone_class(name_of(run.conclusion)), name_of(run.conclusion));
  if (!invalid.empty()) out += badge("bad", count_of(invalid.size(), "invalid workflow"));
  if (run.regressions > 0)
    out += badge("bad", count_of(static_cast<std::size_t>(run.regressions), "regression"));
  if (run.findings > 0)
    out += badge("warn", count_of(static_cast<std::size_t>(run.findings), "finding"));
  return out;
}

}  // namespace

std::string title_of(const server::Task& task) {
  if (!trim(brief(task.title)).empty()) return task.title;
  return task.workflow.empty() ? name_of(task.event) : task.workflow;
}

EventStatus status_of_event(const server::TaskRow& row) {
  const auto& verdict = row.outcome.verdict;
  if (row.state == server::TaskState::awaiting_approval)
    return {Status::waiting, "Awaiting approval"};
  if (verdict == server::Verdict::failed) return {Status::failure, "Could not start"};
  if (verdict == server::Verdict::cancelled) return {Status::cancelled, "Cancelled"};
  if (row.state == server::TaskState::queued) return {Status::waiting, "Queued"};
  if (!row.has_ended()) return {Status::running, "Starting"};
  if (!row.outcome.invalid.empty()) return {Status::failure, "Invalid workflow"};
  return {Status::skipped, "Nothing to run"};
}

Markup event_buttons(const PageRequest& request, const server::TaskRow& row) {
  const auto& task = row.task;
  const auto page = server::page_of_task(task.id);
  Markup out;
  // The list can move under the pointer, so the question names what is approved.
  if (row.state == server::TaskState::awaiting_approval && !row.has_run())
    out += button_html(request, {"Approve", page + "/approve", "primary", approval_question(row)});
  if (!row.has_ended()) {
    out += cancel_html(request, page, row.is_cancelling && row.has_run());
  } else if (row.outcome.verdict == server::Verdict::failed) {
    out += button_html(request, {"Retry", page + "/retry"});
  }
  return out;
}

Markup review_buttons(const PageRequest& request, const server::TaskRow& row,
                      const server::WaitingJob& job) {
  const auto path =
      cat(server::page_of_run(row.task.repository, row.outcome.run), "/jobs/", job.job);
  const auto subject = cat(quote(brief(job.name)), " of ", row.task.repository, ", run ",
                           row.outcome.run, " (commit ", row.commit().substr(0, 7), ')');
  return fill("{}{}",
              button_html(request, {"Approve", path + "/approve", "primary",
                                    cat("Let the job ", subject, " run in the environment ",
                                        quote(brief(job.environment)), ", with its secrets?")}),
              button_html(request, {"Reject", path + "/reject", "danger",
                                    cat("Reject the job ", subject, "? It then fails.")}));
}

Markup successor_link(const std::string& repository, const server::Successor& successor) {
  if (successor.run == 0)
    return fill(R"(<a href="{}">a run that is queued</a>)", server::page_of_task(successor.task));
  return fill(R"(<a href="{}">run {}</a>)", server::page_of_run(repository, successor.run),
              successor.run);
}

Markup list_html(const Markup& rows) {
  return fill_if(R"(<ul class="card list">{}</ul>)", rows);
}

Markup run_row(const PageRequest& request, const server::RepositoryRow& repository,
               const history::RunEntry& run) {
  const auto folder = cat(repository.runs_folder, '/', run.run);
  auto task = server::task_of_run(folder).value_or(server::Task{.repository = repository.name});
  task.ref = run.ref;
  const auto& title = task.pull_request != 0 ? task.title : run.subject;
  const auto& commit = task.commit.empty() ? run.commit : task.commit;
  const auto invalid = server::invalid_workflows_of_run(folder);
  auto time = format_duration(run.seconds);
  if (run.gpu_seconds > 0) time = cat(format_duration(run.gpu_seconds), " of GPU · ", time);
  auto status = run.conclusion;
  if (status == Status::running) {
    time = time_since(run.started);
    if (const auto view = try_to_load_run(folder)) status = output::status_of(*view);
  }
  if (status == Status::success && !invalid.empty()) status = Status::failure;
  const bool has_problems = status == Status::success && run.regressions > 0;
  auto facts = fill("{}{}", run_facts(request, repository.name, run.run, run.workflows),
                    event_facts(request, task, run.event, commit));
  if (const auto successor = server::successor_of_run(folder))
    facts.add("<li>followed by {}</li>", successor_link(repository.name, *successor));
  return Row{.id = cat(repository.name, '/', run.run),
             .status = has_problems ? "passed with problems" : name_of(status),
             .page = server::page_of_run(repository.name, run.run),
             .title = trim(brief(title)).empty() ? cat("Run ", run.run) : title,
             .badges = run_badges(run, invalid),
             .facts = facts,
             .aside = fill("{}<span>{}</span>", age_html(run.started), time),
             .below = invalid_reasons(invalid)}
      .html();
}

Markup running_row(const PageRequest& request, const server::TaskRow& row,
                   const history::RunView& view) {
  const auto& task = row.task;
  const auto page = server::page_of_run(task.repository, row.outcome.run);
  const auto digest = history::digest_of(view);
  const auto ended = std::ranges::count_if(
      view.jobs, [](const auto& entry) { return entry.second.concluded.has_value(); });
  return Row{task.id,
             name_of(output::status_of(view)),
             page,
             task.pull_request != 0 || view.started.subject.empty() ? title_of(task)
                                                                    : view.started.subject,
             fill("{}{}{}", run_badges(digest, row.outcome.invalid),
                  badge("warn", row.waiting_jobs.empty() ? "" : "awaiting approval"),
                  badge("warn", view.cancelled || row.is_cancelling ? "cancelling" : "")),
             fill("{}{}", run_facts(request, task.repository, row.outcome.run, digest.workflows),
                  event_facts(request, task, name_of(task.event), row.commit())),
             fill("<span>{}</span><span>{} done</span>", format_duration(view.seconds),
                  count_of(static_cast<std::size_t>(ended), "job")),
             cancel_html(request, page, row.is_cancelling),
             fill("{}{}", invalid_reasons(row.outcome.invalid), progress(request, row, view))}
      .html();
}

Markup event_row(const PageRequest& request, const server::TaskRow& row) {
  const auto& task = row.task;
  const auto [status, words] = status_of_event(row);
  // The note of an event whose workflows are all invalid repeats their errors.
  const bool repeats = row.outcome.verdict == server::Verdict::idle && !row.outcome.invalid.empty();
  auto facts = fill(
      "{}{}",
      run_facts(request, task.repository, 0,
                task.workflow.empty() ? Strings() : Strings{std::string(file_name(task.workflow))}),
      event_facts(request, task, name_of(task.event), row.commit()));
  if (row.state == server::TaskState::awaiting_approval)
    facts += fill_if("<li>commit's author: {}</li>", brief(row.outcome.commit_author, 120));
  return Row{
      task.id,
      name_of(status),
      server::page_of_task(task.id),
      title_of(task),
      badge(output::tone_class(name_of(status)), ascii_lower(words)),
      facts,
      age_html(task.received),
      event_buttons(request, row),
      fill("{}{}",
           fill_if(R"(<p class="reason">{}</p>)", repeats ? "" : brief(row.outcome.note, 500)),
           invalid_reasons(row.outcome.invalid))}
      .html();
}

}  // namespace heddle::dashboard
