#include <algorithm>

#include "output/html/html_sections.h"
#include "server/dashboard/artifacts.h"
#include "server/dashboard/origin.h"
#include "server/dashboard/public_access.h"
#include "server/dashboard/routes.h"
#include "server/dashboard/rows.h"
#include "server/state/run_notes.h"
#include "server/state/task_store.h"

namespace heddle::dashboard {
namespace {

/// Returns the value for `Page::stamp`. It changes with the journal, with what the page offers, and
/// every few seconds for the sake of the clocks on the page.
std::string stamp_of(const std::string& folder, const server::TaskRow* open) {
  constexpr int kSeconds = 5;
  return cat(output::size_of_log(folder + "/journal.jsonl"), '-',
             static_cast<std::size_t>(wall_time() / kSeconds),
             open == nullptr
                 ? ""
                 : cat('-', open->waiting_jobs.size(), open->is_cancelling ? "-cancelling" : ""));
}

Markup artifact_table(const PageRequest& request, const output::Contents& run,
                      const std::string& folder) {
  constexpr std::size_t kMost = 500;
  std::vector<Download> downloads;
  try {
    downloads = downloads_of(folder);
  } catch (const Error& error) {
    return faults_html("error", {request.is_anonymous ? "They cannot be listed." : error.what()});
  }
  Markup rows;
  for (std::size_t at = 0; at < std::min(downloads.size(), kMost); ++at) {
    const auto& artifact = downloads[at].artifact;
    const auto job = run.view.jobs.find(artifact.job);
    rows.add(R"(<tr><td><a href="{}/artifacts/{}">{}</a></td><td>{}</td>)"
             R"(<td class="number">{}</td></tr>)",
             run.address, downloads[at].key(), brief(artifact.name),
             job == run.view.jobs.end() ? "" : brief(job->second.title),
             output::format_size(artifact.size));
  }
  if (downloads.size() > kMost) rows.add("<tr><td>and {} more</td></tr>", downloads.size() - kMost);
  return fill_if(R"(<article class="card scrolls"><table><tr><th>Artifact</th><th>Job</th>)"
                 R"(<th class="number">Size</th></tr>{}</table></article>)",
                 rows);
}

Markup rerun_buttons(const PageRequest& request, const output::Contents& run) {
  const auto path = run.address + "/rerun";
  auto out = button_html(request, {"Rerun all", path});
  if (run.view.conclusion() != history::Status::success)
    out += button_html(request, {"Rerun failed", path, "primary", "", "failed_only"});
  return out;
}

/// Lists the facts about the run's event that the report's header lacks.
Markup provenance(const PageRequest& request, const server::Task& task) {
  Markup out;
  if (task.pull_request != 0) {
    out.add("<li>{}{}</li>", pull_request_html(request, task),
            fill_if(": {}", brief(task.title, 120)));
  }
  out += fill_if("<li>{}</li>", byline_of(task));
  if (task.reruns != 0) {
    out.add(R"(<li>reruns <a href="{}">run {}</a></li>)",
            server::page_of_run(task.repository, task.reruns), task.reruns);
  }
  out.add(R"(<li><a href="/runs/{}">all runs</a></li>)", task.repository);
  return out;
}

Markup approvals(const PageRequest& request, const server::TaskRow& row) {
  Markup items;
  for (const auto& job : row.waiting_jobs) {
    items.add(
        R"(<li id="approval-{}">{}<p><b>{}</b> waits to run in the environment <b>{}</b>.</p>)"
        R"(<div class="actions">{}</div></li>)",
        job.job, output::status_icon("waiting"), brief(job.name), brief(job.environment),
        review_buttons(request, row, job));
  }
  return section_html("approvals", "Awaiting approval",
                      fill_if(R"(<ul class="card approvals">{}</ul>)", items));
}

/// Lists what has gone wrong outside any job.
Markup faults_of(const PageRequest& request, const server::Task& task, const StringMap& invalid) {
  Strings faults;
  for (const auto& [file, error] : invalid) faults.push_back(error);
  for (const auto* rows : {&request.overview.queue, &request.overview.recent}) {
    const auto row =
        std::ranges::find(*rows, task.id, [](const auto& each) { return each.task.id; });
    if (row != rows->end() && !row->outcome.note.empty()) faults.push_back(row->outcome.note);
  }
  return section_html("troubles", "Outside the jobs", faults_html("error", faults));
}

}  // namespace

http::Response run_page(const PageRequest& request) {
  const auto folder = request.run_folder();
  const auto* open = request.task_in_queue();
  const auto stamp = stamp_of(folder, open);
  if (lookup(request.http_request.headers, "heddle-stamp") == stamp) return {204};

  const auto& name = request.repository().name;
  const auto view = load_visible_run(request, folder);
  const auto invalid = server::invalid_workflows_of_run(folder);
  const output::Contents run({view, folder, request.options.version,
                              server::page_of_run(name, request.number("run")), invalid.size()});
  const auto task = server::task_of_run(folder);
  const auto successor = server::successor_of_run(folder);
  const bool is_running = view.conclusion() == history::Status::running;

  Markup buttons;
  if (is_running && open != nullptr)
    buttons = cancel_html(request, run.address, open->is_cancelling);
  if (!is_running && task && !successor) buttons = rerun_buttons(request, run);
  Markup notes;
  if (successor) {
    notes.add(R"(<p class="card sentence successor">This is not the latest attempt. It is )"
              "followed by {}.</p>",
              successor_link(name, *successor));
  }
  if (is_running && open != nullptr) notes += approvals(request, *open);
  if (task) notes += faults_of(request, *task, invalid);

  auto sections = output::sections_html(run);
  if (const auto artifacts = artifact_table(request, run, folder); !artifacts.empty()) {
    sections.links.add(R"(<a href="#artifacts">Artifacts</a>)");
    sections.bodies += section_html("artifacts", "Artifacts", artifacts);
  }
  const auto body = fill(R"(<div class="head"><div class="actions">{}</div>{}</div>)"
                         R"(<div class="contents"><p>{}</p><ul class="facts">{}</ul></div>{}{})",
                         buttons, output::header_html(run), sections.links,
                         task ? provenance(request, *task) : Markup(), notes, sections.bodies);
  // A run that a restart has cancelled gets its successor before its task is done.
  const bool may_change = is_running || open != nullptr || (successor && successor->run == 0);
  return page_answer(request, {cat(run.headline(), " · ", name), "/", body, may_change ? 1 : 0,
                               stamp, run.status()});
}

}  // namespace heddle::dashboard
