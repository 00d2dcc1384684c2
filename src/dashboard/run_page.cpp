#include <algorithm>

#include "dashboard/artifacts.h"
#include "dashboard/routes.h"
#include "dashboard/rows.h"
#include "publish/html_sections.h"
#include "store/journal.h"

namespace heddle::dashboard {
namespace {

/// It changes with the journal, and every few seconds for the sake of the clocks on the page.
std::string stamp_of(const std::string& folder) {
  constexpr int kSeconds = 5;
  return cat(publish::size_of_log(folder + "/journal.jsonl"), '-',
             static_cast<std::size_t>(wall_time() / kSeconds));
}

Markup artifact_table(const publish::Contents& run, const std::string& folder) {
  constexpr std::size_t kMost = 500;
  std::vector<Download> downloads;
  try {
    downloads = downloads_of(folder);
  } catch (const Error& error) {
    return faults_html("error", {error.what()});
  }
  Markup rows;
  for (std::size_t at = 0; at < std::min(downloads.size(), kMost); ++at) {
    const auto& artifact = downloads[at].artifact;
    const auto job = run.view.jobs.find(artifact.job);
    rows.add(R"(<tr><td><a href="{}/artifacts/{}">{}</a></td><td>{}</td>)"
             R"(<td class="number">{}</td></tr>)",
             run.address, downloads[at].key(), brief(artifact.name),
             job == run.view.jobs.end() ? "" : brief(job->second.title),
             publish::format_size(artifact.size));
  }
  if (downloads.size() > kMost) rows.add("<tr><td>and {} more</td></tr>", downloads.size() - kMost);
  return fill_if(R"(<article class="card scrolls"><table><tr><th>Artifact</th><th>Job</th>)"
                 R"(<th class="number">Size</th></tr>{}</table></article>)",
                 rows);
}

Markup run_buttons(const Request& request, const publish::Contents& run, bool was_served) {
  const auto conclusion = run.view.conclusion();
  if (conclusion == "running") {
    return request.task_in_queue() == nullptr
               ? Markup()
               : cancel_html(request, run.address, run.view.cancelled);
  }
  if (!was_served) return {};
  const auto path = run.address + "/rerun";
  auto out = button_html(request, {"Rerun all", path});
  if (conclusion != "success")
    out += button_html(request, {"Rerun failed", path, "primary", "", "failed_only"});
  return out;
}

/// What the report's header does not know.
Markup provenance(const Request& request, const serve::Task& task) {
  Markup out;
  if (task.pull_request != 0) {
    out.add("<li>{}{}</li>", pull_request_html(request, task),
            fill_if(": {}", brief(task.title, 120)));
  }
  out += fill_if("<li>by {}</li>", brief(task.actor, 80));
  if (task.reruns != 0) {
    out.add(R"(<li>reruns <a href="{}">run {}</a></li>)",
            serve::page_of_run(task.repository, task.reruns), task.reruns);
  }
  out.add(R"(<li><a href="/runs/{}">all runs</a></li>)", task.repository);
  return out;
}

/// What has gone wrong outside any job, for as long as the server remembers it.
Markup faults_of(const Request& request, const serve::Task& task) {
  Strings faults;
  for (const auto* rows : {&request.overview.queue, &request.overview.recent}) {
    const auto row =
        std::ranges::find(*rows, task.id, [](const auto& each) { return each.task.id; });
    if (row == rows->end()) continue;
    if (!row->outcome.note.empty()) faults.push_back(row->outcome.note);
    for (const auto& [file, error] : row->outcome.invalid) faults.push_back(error);
  }
  return section_html("troubles", "Outside the jobs", faults_html("error", faults));
}

}  // namespace

net::Answer run_page(const Request& request) {
  const auto folder = request.run_folder();
  const auto stamp = stamp_of(folder);
  if (is_unchanged(request, stamp)) return {204};

  const auto& name = request.repository().name;
  const auto view = load_run(folder);
  const publish::Contents run(
      {view, folder, request.setting.version, serve::page_of_run(name, request.number("run"))});
  const auto task = serve::task_of_run(folder);
  auto sections = publish::sections_html(run);
  if (const auto artifacts = artifact_table(run, folder); !artifacts.empty()) {
    sections.links.add(R"(<a href="#artifacts">Artifacts</a>)");
    sections.bodies += section_html("artifacts", "Artifacts", artifacts);
  }
  const auto body = fill(R"(<div class="head"><div class="actions">{}</div>{}</div>)"
                         R"(<div class="contents"><p>{}</p><ul class="facts">{}</ul></div>{}{})",
                         run_buttons(request, run, task.has_value()), publish::header_html(run),
                         sections.links, task ? provenance(request, *task) : Markup(),
                         task ? faults_of(request, *task) : Markup(), sections.bodies);
  const auto conclusion = view.conclusion();
  return page_answer(request, {cat(run.headline(), " · ", name), "/", body,
                               conclusion == "running" ? 1 : 0, stamp, conclusion});
}

}  // namespace heddle::dashboard
