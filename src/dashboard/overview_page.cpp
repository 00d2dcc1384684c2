// The front page, a repository's page, and an event's.

#include <algorithm>
#include <cmath>

#include "dashboard/machine.h"
#include "dashboard/routes.h"
#include "dashboard/rows.h"
#include "history/index.h"

namespace heddle::dashboard {
namespace {

using serve::RepositoryRow;
using serve::TaskRow;

Markup tile(std::string_view link, std::string_view title, std::string_view tone,
            const Markup& figure, std::string_view detail) {
  return fill(R"(<a class="tile {}" href="{}"><span>{}</span><b>{}</b><small>{}</small></a>)", tone,
              link, title, figure, detail);
}

Markup tiles(const serve::Overview& overview) {
  const auto count = [&](std::string_view states) {
    return std::ranges::count_if(overview.queue,
                                 [&](const TaskRow& row) { return among(row.state, states); });
  };
  publish::GpuTime gpu{0, 0};
  std::size_t ended = 0;
  for (const auto& repository : overview.repositories) {
    gpu.held += repository.totals.gpu_seconds_held;
    gpu.used = gpu.used.value_or(0) + repository.totals.gpu_seconds_used;
    for (const auto& [conclusion, runs] : repository.totals.runs) ended += runs;
  }
  const auto running = count("running");
  const auto held = count("awaiting-approval");
  const auto instances = live_instances();
  const auto strays = std::ranges::count(instances, false, &LiveInstance::is_in_use);
  const std::string_view rented = instances.empty() ? "calm" : "info";
  return fill(R"(<div class="tiles">{}{}{}{}</div>)",
              tile("#running", "Running", running > 0 ? "info" : "calm", running,
                   cat(ended, " ended since the server started")),
              tile("#queue", "Waiting", held > 0 ? "warn" : "calm", count("queued starting") + held,
                   cat(held, " for approval")),
              tile("/gpus", "GPU time held", "gpu", gpu.held > 0 ? format_duration(gpu.held) : "0",
                   gpu.held > 0 && gpu.used > 0 ? gpu.share() : "since the server started"),
              tile("/instances", "Instances", strays > 0 ? "bad" : rented, instances.size(),
                   strays > 0 ? cat(strays, " left behind") : "rented now"));
}

Markup troubles_of(const RepositoryRow& repository) {
  auto sentences = repository.troubles;
  for (const auto& workflow : repository.workflows) {
    if (!workflow.fault.empty()) sentences.push_back(workflow.fault);
  }
  return faults_html(repository.name, sentences);
}

Markup recent_runs(const Request& request) {
  constexpr std::size_t kMost = 15;
  std::vector<std::pair<const RepositoryRow*, history::RunDigest>> runs;
  for (const auto& repository : request.overview.repositories) {
    const auto is_not_shown_above = [&](const history::RunDigest& run) {
      return run.conclusion != "running" ||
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
  return rows.empty() ? vacancy_html("No run has ended yet.") : list_html(rows);
}

Markup events_without_a_run(const Request& request) {
  constexpr std::size_t kMostQuiet = 8;
  Markup rows;
  std::size_t quiet = 0;
  // Their statuses are still being posted.
  for (const auto& row : request.overview.queue) {
    if (row.state == "reporting" && !has_run(row)) rows += event_row(request, row);
  }
  for (const auto& row : request.overview.recent) {
    if (!has_run(row) && (standing_of(row).status == "failure" || ++quiet <= kMostQuiet))
      rows += event_row(request, row);
  }
  return list_html(rows);
}

Markup queue_sections(const Request& request) {
  constexpr std::size_t kMostWaiting = 100;
  const auto& repositories = request.overview.repositories;
  Markup running;
  Markup waiting;
  std::size_t count = 0;
  for (const auto& row : request.overview.queue) {
    if (row.state == "reporting") continue;
    const auto repository =
        std::ranges::find(repositories, row.task.repository, &RepositoryRow::name);
    const auto view = has_run(row) && repository != repositories.end()
                          ? try_to_load_run(cat(repository->runs_folder, '/', row.outcome.run))
                          : std::nullopt;
    if (view) {
      if (view->unfinished == "running") running += running_row(request, row, *view);
    } else if (++count <= kMostWaiting) {
      waiting += event_row(request, row);
    }
  }
  if (count > kMostWaiting)
    waiting.add(R"(<li class="note">and {} more</li>)", count - kMostWaiting);
  return fill(
      "{}{}",
      section_html("running", "Running",
                   running.empty() ? vacancy_html("Nothing is running.") : list_html(running)),
      section_html("queue", "Queue", list_html(waiting)));
}

Markup workflow_table(const RepositoryRow& repository) {
  Markup rows;
  for (const auto& workflow : repository.workflows) {
    rows.add("<tr><td>{} <small>{}</small></td><td>{}{}</td><td>{}</td></tr>", brief(workflow.name),
             brief(workflow.file), brief(join(workflow.events)),
             fill_if(" <code>{}</code>", brief(join(workflow.crons, "; "))),
             brief(join(workflow.jobs)));
  }
  return fill_if(R"(<article class="card scrolls"><table><tr><th>Workflow</th><th>Starts on</th>)"
                 "<th>Jobs</th></tr>{}</table></article>",
                 rows);
}

}  // namespace

net::Answer overview_page(const Request& request) {
  const auto& overview = request.overview;
  Markup names;
  auto troubles = faults_html(
      "server", overview.is_stopping ? Strings{"It is stopping, and starts no run."} : Strings());
  for (const auto& repository : overview.repositories) {
    names.add(R"(<a href="/runs/{}">{}</a>)", repository.name, repository.name);
    troubles += troubles_of(repository);
  }
  const auto body =
      fill("{}{}{}{}{}{}", heading_html("Runs", names), tiles(overview),
           section_html("troubles", "Troubles", troubles), queue_sections(request),
           section_html("recent", "Recent runs", recent_runs(request)),
           section_html("events", "Events without a run", events_without_a_run(request)));
  return page_answer(request, {"Runs", "/", body, 2});
}

net::Answer repository_page(const Request& request) {
  const auto& repository = request.repository();
  const auto runs = runs_asked_for(request);
  Markup rows;
  for (const auto& run : runs) rows += run_row(request, repository, run);
  auto list = rows.empty() ? vacancy_html("There are no runs.") : list_html(rows);
  if (!runs.empty() && history::list_runs(repository.runs_folder).back() < runs.back().run)
    list.add(R"(<p><a class="button" href="?before={}">Older runs</a></p>)", runs.back().run);
  const auto body = fill("{}{}{}{}", heading_html(repository.name, ""),
                         section_html("troubles", "Troubles", troubles_of(repository)),
                         section_html("workflows", "Served workflows", workflow_table(repository)),
                         section_html("runs", "Runs", list));
  return page_answer(request, {repository.name, "/", body, 5});
}

net::Answer event_page(const Request& request) {
  const auto& row = request.task();
  const auto& task = row.task;
  if (has_run(row)) return redirect_to(serve::page_of_run(task.repository, row.outcome.run));
  const auto [status, words] = standing_of(row);
  const auto reason =
      row.state != "awaiting-approval"
          ? Markup(brief(row.outcome.note, 4000))
          : fill(
                "This {} would run its code on your hardware. Read commit <code>{}</code> before "
                "you approve it. Each new commit waits again.",
                pull_request_html(request, task), brief(commit_of(row)));
  Strings errors;
  for (const auto& [file, error] : row.outcome.invalid) errors.push_back(error);
  const auto body = fill(
      R"(<div class="head"><div class="actions">{}</div><header class="run">)"
      R"(<p class="repository"><a href="/runs/{}">{}</a></p><h1>{}{}</h1><p class="subject">{}</p>)"
      R"(<ul class="facts">{}<li>{}</li></ul></header></div>{}{})",
      event_buttons(request, row), task.repository, task.repository, publish::status_icon(status),
      words, brief(title_of(task)), event_facts(request, task, commit_of(row)),
      age_html(task.received),
      section_html("reason", "Why", fill_if(R"(<p class="card sentence">{}</p>)", reason)),
      section_html("invalid", "Workflows that cannot be run", faults_html("error", errors)));
  return page_answer(request,
                     {std::string(words), "/", body, row.state == "done" ? 0 : 1, "", status});
}

}  // namespace heddle::dashboard
