// The front page, a repository's page, and an event's.

#include <algorithm>

#include "history/index.h"
#include "server/dashboard/machine.h"
#include "server/dashboard/origin.h"
#include "server/dashboard/routes.h"
#include "server/dashboard/rows.h"

namespace heddle::dashboard {
namespace {

using server::RepositoryRow;
using server::TaskRow;

Markup tile(std::string_view link, std::string_view title, std::string_view tone,
            const Markup& figure, std::string_view detail) {
  return fill(R"(<a class="tile {}" href="{}"><span>{}</span><b>{}</b><small>{}</small></a>)", tone,
              link, title, figure, detail);
}

/// The events that are not done. A run none of whose jobs is running counts as waiting.
struct OpenEvents {
  Markup running_rows;
  Markup waiting_rows;
  std::size_t running = 0;
  std::size_t waiting = 0;
  std::size_t for_approval = 0;
};

Markup tiles(const server::Overview& overview, const OpenEvents& open) {
  output::GpuTime gpu{0, 0};
  std::size_t ended = 0;
  for (const auto& repository : overview.repositories) {
    gpu.held += repository.totals.gpu_seconds_held;
    gpu.used = gpu.used.value_or(0) + repository.totals.gpu_seconds_used;
    for (const auto& [conclusion, runs] : repository.totals.runs) ended += runs;
  }
  const auto instances = live_instances();
  const auto orphans = std::ranges::count(instances, false, &LiveInstance::is_in_use);
  const std::string_view rented = instances.empty() ? "calm" : "info";
  return fill(R"(<div class="tiles">{}{}{}{}</div>)",
              tile("#running", "Running", open.running > 0 ? "info" : "calm", open.running,
                   cat(ended, " ended since the server started")),
              tile("#queue", "Waiting", open.for_approval > 0 ? "warn" : "calm", open.waiting,
                   count_of(open.for_approval, "approval") + " needed"),
              tile("/gpus", "GPU time held", "gpu", gpu.held > 0 ? format_duration(gpu.held) : "0",
                   gpu.held > 0 && gpu.used > 0 ? gpu.share() : "since the server started"),
              tile("/instances", "Instances", orphans > 0 ? "bad" : rented, instances.size(),
                   orphans > 0 ? cat(orphans, " left behind") : "rented now"));
}

Markup troubles_of(const RepositoryRow& repository) {
  auto sentences = repository.troubles;
  for (const auto& workflow : repository.workflows) {
    if (!workflow.fault.empty()) sentences.push_back(workflow.fault);
  }
  return faults_html(repository.name, sentences);
}

Markup recent_runs(const PageRequest& request) {
  constexpr std::size_t kMost = 15;
  std::vector<std::pair<const RepositoryRow*, history::RunEntry>> runs;
  for (const auto& repository : request.overview.repositories) {
    const auto is_not_shown_above = [&](const history::RunEntry& run) {
      return run.conclusion != history::Status::running ||
             std::ranges::none_of(request.overview.queue, [&](const TaskRow& row) {
               return row.task.repository == repository.name && row.outcome.run == run.run;
             });
    };
    for (auto& run : history::Index(repository.runs_folder).runs(kMost, is_not_shown_above))
      runs.emplace_back(&repository, std::move(run));
  }
  std::ranges::sort(runs, {}, [](const auto& each) { return -each.second.started; });
  runs.resize(std::min(runs.size(), kMost));
  Markup rows;
  for (const auto& [repository, run] : runs) rows += run_row(request, *repository, run);
  return rows.empty() ? placeholder_html("No run has ended yet.") : list_html(rows);
}

/// Lists the events of `repository`, including those that still wait. An empty name stands for all
/// repositories, without the events that wait.
Markup events_without_a_run(const PageRequest& request, const std::string& repository) {
  const auto is_listed = [&](const TaskRow& row) {
    return !row.has_run() && (repository.empty() || row.task.repository == repository);
  };
  constexpr std::size_t kMostQuiet = 8;
  Markup rows;
  std::size_t quiet = 0;
  for (const auto& row : request.overview.queue) {
    if (is_listed(row) && (row.state == server::TaskState::reporting || !repository.empty()))
      rows += event_row(request, row);
  }
  for (const auto& row : request.overview.recent) {
    if (is_listed(row) &&
        (status_of_event(row).status == history::Status::failure || ++quiet <= kMostQuiet))
      rows += event_row(request, row);
  }
  return list_html(rows);
}

OpenEvents open_events(const PageRequest& request) {
  constexpr std::size_t kMostWithoutRun = 100;
  const auto& repositories = request.overview.repositories;
  OpenEvents open;
  std::size_t without_run = 0;
  for (const auto& row : request.overview.queue) {
    if (row.state == server::TaskState::reporting) continue;
    open.for_approval +=
        row.state == server::TaskState::awaiting_approval || !row.waiting_jobs.empty() ? 1U : 0U;
    const auto repository =
        std::ranges::find(repositories, row.task.repository, &RepositoryRow::name);
    const auto view = row.has_run() && repository != repositories.end()
                          ? try_to_load_run(cat(repository->runs_folder, '/', row.outcome.run))
                          : std::nullopt;
    if (!view) {
      ++open.waiting;
      if (++without_run <= kMostWithoutRun) open.waiting_rows += event_row(request, row);
    } else if (view->unfinished == history::Status::running) {
      const bool waits = output::status_of(*view) == history::Status::waiting;
      ++(waits ? open.waiting : open.running);
      (waits ? open.waiting_rows : open.running_rows) += running_row(request, row, *view);
    }
  }
  if (without_run > kMostWithoutRun)
    open.waiting_rows.add(R"(<li class="note">and {} more</li>)", without_run - kMostWithoutRun);
  return open;
}

std::string schedules_of(const server::WorkflowRow& workflow) {
  auto schedules = workflow.crons;
  for (std::size_t at = 0; at < std::min(schedules.size(), workflow.time_zones.size()); ++at) {
    if (!workflow.time_zones[at].empty()) schedules[at] += cat(" (", workflow.time_zones[at], ')');
  }
  return join(schedules, "; ");
}

Markup workflow_table(const RepositoryRow& repository) {
  Markup rows;
  for (const auto& workflow : repository.workflows) {
    rows.add("<tr><td>{} <small>{}</small></td><td>{}{}</td><td>{}</td></tr>", brief(workflow.name),
             brief(workflow.file), brief(join(workflow.events)),
             fill_if(" <code>{}</code>", brief(schedules_of(workflow))),
             brief(join(workflow.jobs)));
  }
  return fill_if(R"(<article class="card scrolls"><table><tr><th>Workflow</th><th>Starts on</th>)"
                 "<th>Jobs</th></tr>{}</table></article>",
                 rows);
}

/// The events of one commit of a pull request wait as one, and old links lead to the earlier ones.
Markup link_to_later_event(const PageRequest& request, const TaskRow& row) {
  const auto& task = row.task;
  if (task.pull_request == 0 || row.outcome.verdict != server::Verdict::idle) return {};
  for (const auto* rows : {&request.overview.queue, &request.overview.recent}) {
    const auto later = std::ranges::find_if(*rows, [&](const TaskRow& each) {
      return each.task.repository == task.repository && each.task.commit == task.commit &&
             each.task.pull_request == task.pull_request && each.task.received > task.received &&
             (each.state == server::TaskState::awaiting_approval || each.has_run());
    });
    if (later != rows->end()) {
      return fill(R"(<p class="card sentence"><a href="{}">Go to the later event</a></p>)",
                  server::page_of_task(later->task.id));
    }
  }
  return {};
}

}  // namespace

http::Response overview_page(const PageRequest& request) {
  const auto& overview = request.overview;
  Markup names;
  auto troubles = faults_html(
      "server", overview.is_stopping ? Strings{"It is stopping, and starts no run."} : Strings());
  if (!request.storage_fault.empty())
    troubles += faults_html("server", {"Events cannot be stored: " + request.storage_fault});
  for (const auto& repository : overview.repositories) {
    names.add(R"(<a href="/runs/{}">{}</a>)", repository.name, repository.name);
    troubles += troubles_of(repository);
  }
  const auto open = open_events(request);
  const auto body =
      fill("{}{}{}{}{}{}{}", heading_html("Runs", names), tiles(overview, open),
           section_html("troubles", "Troubles", troubles),
           section_html("running", "Running",
                        open.running == 0 ? placeholder_html("Nothing is running.")
                                          : list_html(open.running_rows)),
           section_html("queue", "Waiting", list_html(open.waiting_rows)),
           section_html("recent", "Recent runs", recent_runs(request)),
           section_html("events", "Events without a run", events_without_a_run(request, "")));
  return page_answer(request, {"Runs", "/", body, 2});
}

http::Response repository_page(const PageRequest& request) {
  const auto& repository = request.repository();
  const auto runs = runs_asked_for(request);
  Markup rows;
  for (const auto& run : runs) rows += run_row(request, repository, run);
  auto list = rows.empty() ? placeholder_html("There are no runs.") : list_html(rows);
  if (!runs.empty() && history::list_runs(repository.runs_folder).back() < runs.back().run)
    list.add(R"(<p><a class="button" href="?before={}">Older runs</a></p>)", runs.back().run);
  const auto body = fill("{}{}{}{}{}", heading_html(repository.name, ""),
                         section_html("troubles", "Troubles", troubles_of(repository)),
                         section_html("workflows", "Served workflows", workflow_table(repository)),
                         section_html("runs", "Runs", list),
                         section_html("events", "Events without a run",
                                      events_without_a_run(request, repository.name)));
  return page_answer(request, {repository.name, "/", body, 5});
}

http::Response event_page(const PageRequest& request) {
  const auto& row = request.task();
  const auto& task = row.task;
  if (row.has_run()) return redirect_to(server::page_of_run(task.repository, row.outcome.run));
  const auto [status, words] = status_of_event(row);
  auto reason = fill_if(R"(<p class="card sentence">{}</p>)", brief(row.outcome.note, 4000));
  reason += link_to_later_event(request, row);
  if (row.state == server::TaskState::awaiting_approval) {
    reason =
        fill(R"(<p class="card sentence">This {} would run its code on the server's hardware, )"
             "so a maintainer must read the commit and approve it. Each new commit waits "
             "again.</p>{}",
             pull_request_html(request, task), origin_table(request, row));
  }
  Strings errors;
  for (const auto& [file, error] : row.outcome.invalid) errors.push_back(error);
  const auto body = fill(
      R"(<div class="head"><div class="actions">{}</div><header class="run">)"
      R"(<p class="repository"><a href="/runs/{}">{}</a></p><h1>{}{}</h1><p class="subject">{}</p>)"
      R"(<ul class="facts">{}<li>{}</li></ul></header></div>{}{})",
      event_buttons(request, row), task.repository, task.repository,
      output::status_icon(name_of(status)), words, brief(title_of(task)),
      event_facts(request, task, name_of(task.event), row.commit()), age_html(task.received),
      section_html("reason", "Why", reason),
      section_html("invalid", "Workflows that cannot be run", faults_html("error", errors)));
  return page_answer(request, {std::string(words), "/", body,
                               row.state == server::TaskState::done ? 0 : 1, "", status});
}

}  // namespace heddle::dashboard
