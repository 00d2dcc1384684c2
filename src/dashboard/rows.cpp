#include "dashboard/rows.h"

#include <algorithm>

#include "plan/event.h"

namespace heddle::dashboard {
namespace {

using publish::status_icon;

struct Row {
  /// By which the script knows it again.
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

/// Nothing unless the repository has a page on the web.
std::string web_page_of(const Request& request, const serve::Task& task) {
  const auto& all = request.overview.repositories;
  const auto found = std::ranges::find(all, task.repository, &serve::RepositoryRow::name);
  const bool is_on_web = found != all.end() && (found->page.starts_with("https://") ||
                                                found->page.starts_with("http://"));
  return is_on_web ? found->page : "";
}

/// The repository goes without saying if it is the only one.
Markup origin(const Request& request, const std::string& repository, int run) {
  Markup out;
  if (request.overview.repositories.size() > 1 && !request.named.contains("name"))
    out.add("<li>{}</li>", repository);
  if (run != 0) out.add("<li>run {}</li>", run);
  return out;
}

Markup job_progress(const std::string& page, int number, const history::JobRow& job) {
  const bool waits = job.host.empty() || !job.waits_for.empty();
  std::string doing = job.steps.empty() ? "starting" : job.steps.back().started.name;
  if (waits) doing = job.waits_for.empty() ? "waiting" : job.waits_for;
  const bool holds = job.lease && job.held && !job.held->is_over;
  return fill(R"(<li><a href="{}#job-{}">{}</a><span class="doing {}" title="{}">{}</span>{})"
              R"(<span class="aside">{}</span></li>)",
              page, number, brief(job.title), waits ? "warn" : "calm", brief(doing), brief(doing),
              badge("gpu", holds ? history::hardware_of({}, job) : ""),
              job.host.empty() ? "" : time_since(job.start_time));
}

Markup progress(const std::string& page, const history::RunView& view) {
  constexpr std::size_t kMost = 6;
  Markup items;
  std::size_t going = 0;
  for (const auto& [number, job] : view.jobs) {
    if (!job.concluded && ++going <= kMost) items += job_progress(page, number, job);
  }
  if (going > kMost) items.add(R"(<li class="aside">and {} more</li>)", going - kMost);
  return fill_if(R"(<ul class="progress">{}</ul>)", items);
}

Markup run_badges(const history::RunDigest& run) {
  auto out = badge("bad", run.failed.empty() ? "" : brief(run.failed, 40) + " failed");
  if (among(run.conclusion, "cancelled incomplete lost unreadable"))
    out += badge(publish::tone_class(run.conclusion), run.conclusion);
  if (run.findings > 0)
    out += badge("warn", count_of(static_cast<std::size_t>(run.findings), "finding"));
  return out;
}

}  // namespace

std::string commit_of(const serve::TaskRow& row) {
  return row.outcome.commit.empty() ? row.task.commit : row.outcome.commit;
}

std::string title_of(const serve::Task& task) {
  if (!trim(brief(task.title)).empty()) return task.title;
  return task.workflow.empty() ? task.event : task.workflow;
}

Standing standing_of(const serve::TaskRow& row) {
  const auto& verdict = row.outcome.verdict;
  if (row.state == "awaiting-approval") return {"waiting", "Awaiting approval"};
  if (verdict == serve::verdict::kFailed) return {"failure", "Could not start"};
  if (verdict == serve::verdict::kCancelled) return {"cancelled", "Cancelled"};
  if (among(row.state, "queued starting running"))
    return {"running", row.state == "queued" ? "Queued" : "Starting"};
  return {row.outcome.invalid.empty() ? "skipped" : "failure", "Nothing to run"};
}

Markup pull_request_html(const Request& request, const serve::Task& task) {
  const auto name = cat("pull request #", task.pull_request);
  const auto page = web_page_of(request, task);
  return fill("{}{}",
              page.empty() ? Markup(name)
                           : fill(R"(<a href="{}/pull/{}">{}</a>)", page, task.pull_request, name),
              task.from_fork ? " from a fork" : "");
}

Markup event_facts(const Request& request, const serve::Task& task, const std::string& commit) {
  auto out = task.pull_request != 0
                 ? fill("<li>{}</li>", pull_request_html(request, task))
                 : fill("<li>{}{}</li>", brief(task.event),
                        fill_if(" on <code>{}</code>", brief(plan::short_ref(task.ref), 80)));
  if (!commit.empty())
    out.add(R"(<li><code title="{}">{}</code></li>)", brief(commit), commit.substr(0, 7));
  out += fill_if("<li>by {}</li>", brief(task.actor, 80));
  if (task.reruns != 0) out.add("<li>reruns {}</li>", task.reruns);
  return out;
}

Markup event_buttons(const Request& request, const serve::TaskRow& row) {
  const auto& task = row.task;
  const auto page = serve::page_of_task(task.id);
  Markup out;
  // The list can move under the pointer, so the question names what is approved.
  if (row.state == "awaiting-approval") {
    out += button_html(
        request, {"Approve", page + "/approve", "primary",
                  cat("Run the code of commit ", brief(commit_of(row)), " (pull request #",
                      task.pull_request, ", by ", brief(task.actor, 80), ") on your hardware?")});
  }
  if (!among(row.state, "reporting done")) {
    out += cancel_html(request, page, false);
  } else if (row.outcome.verdict == serve::verdict::kFailed) {
    out += button_html(request, {"Retry", page + "/retry"});
  }
  return out;
}

Markup list_html(const Markup& rows) {
  return fill_if(R"(<ul class="card list">{}</ul>)", rows);
}

Markup run_row(const Request& request, const serve::RepositoryRow& repository,
               const history::RunDigest& run) {
  auto task = serve::task_of_run(cat(repository.runs_folder, '/', run.run))
                  .value_or(serve::Task{.event = run.event});
  task.ref = run.ref;
  const auto& title = task.pull_request != 0 ? task.title : run.subject;
  const auto& commit = task.commit.empty() ? run.commit : task.commit;
  auto time = format_duration(run.seconds);
  if (run.gpu_seconds > 0) time = cat(format_duration(run.gpu_seconds), " of GPU · ", time);
  if (run.conclusion == "running") time = time_since(run.started);
  return Row{
      cat(repository.name, '/', run.run),
      run.conclusion,
      serve::page_of_run(repository.name, run.run),
      trim(brief(title)).empty() ? cat("Run ", run.run) : title,
      run_badges(run),
      fill("{}{}", origin(request, repository.name, run.run), event_facts(request, task, commit)),
      fill("{}<span>{}</span>", age_html(run.started), time)}
      .html();
}

Markup running_row(const Request& request, const serve::TaskRow& row,
                   const history::RunView& view) {
  const auto& task = row.task;
  const auto page = serve::page_of_run(task.repository, row.outcome.run);
  const auto ended = std::ranges::count_if(
      view.jobs, [](const auto& entry) { return entry.second.concluded.has_value(); });
  return Row{task.id,
             "running",
             page,
             task.pull_request != 0 || view.started.subject.empty() ? title_of(task)
                                                                    : view.started.subject,
             fill("{}{}", run_badges(history::digest_of(view)),
                  badge("warn", view.cancelled ? "cancelling" : "")),
             fill("{}{}", origin(request, task.repository, row.outcome.run),
                  event_facts(request, task, commit_of(row))),
             fill("<span>{}</span><span>{} done</span>", format_duration(view.seconds),
                  count_of(static_cast<std::size_t>(ended), "job")),
             cancel_html(request, page, view.cancelled),
             progress(page, view)}
      .html();
}

Markup event_row(const Request& request, const serve::TaskRow& row) {
  const auto& task = row.task;
  const auto [status, words] = standing_of(row);
  auto reasons = fill_if(R"(<p class="reason">{}</p>)", brief(row.outcome.note, 500));
  for (const auto& [file, error] : row.outcome.invalid)
    reasons.add(R"(<p class="reason bad">{}</p>)", brief(error, 500));
  return Row{
      task.id,
      status,
      serve::page_of_task(task.id),
      title_of(task),
      badge(publish::tone_class(status), ascii_lower(words)),
      fill("{}{}", origin(request, task.repository, 0), event_facts(request, task, commit_of(row))),
      age_html(task.received),
      event_buttons(request, row),
      reasons}
      .html();
}

}  // namespace heddle::dashboard
