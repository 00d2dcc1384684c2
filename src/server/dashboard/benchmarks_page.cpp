#include <algorithm>

#include "history/index.h"
#include "history/judge.h"
#include "output/html/html_sections.h"
#include "server/dashboard/page.h"
#include "server/dashboard/public_access.h"
#include "server/dashboard/routes.h"
#include "workflow/plan/event.h"

namespace heddle::dashboard {
namespace {

constexpr std::size_t kMostJobs = 60;
constexpr std::size_t kMostCharts = 400;
constexpr std::size_t kMostRows = 2000;

/// The stored verdicts know only the commits that had run by then, in the order of their runs.
void judge_again(history::RunView& view, int number, history::Index& index) {
  const auto job = view.jobs.find(number);
  if (job == view.jobs.end()) return;
  auto& judged = job->second.judged;
  if (!judged) return;
  auto trends = history::trends_of(index, view, job->second);
  judged->benchmarks = std::move(trends);
}

/// Each job and hardware is shown at the newest commit that it has run on.
Markup trend_cards(const PageRequest& request, const server::RepositoryRow& repository,
                   std::string_view branch) {
  if (history::list_runs(repository.runs_folder).empty()) return {};
  history::Index index(repository.runs_folder);
  index.refresh();
  auto latest = index.latest_figures(cat("refs/heads/", branch), kMostJobs + 1);
  const bool has_more = latest.size() > kMostJobs;
  if (has_more) latest.pop_back();
  std::vector<std::size_t> counts(latest.size());
  std::ranges::transform(latest, counts.begin(),
                         [](const auto& job) { return job.figures.size(); });
  const output::Allowance charts(kMostCharts, counts);
  const output::Allowance rows(kMostRows, counts);

  Markup cards;
  for (auto next = latest.begin(); next != latest.end();) {
    const int number = next->run;
    const auto first = std::exchange(
        next, std::find_if(next, latest.end(), [&](const auto& job) { return job.run != number; }));
    auto view = try_to_load_run(index.folder_of(number));
    if (!view) continue;
    for (const auto& job : std::ranges::subrange(first, next)) judge_again(*view, job.job, index);
    view = visible_part(request, std::move(*view));
    const output::Contents run({*view, index.folder_of(number)});
    for (const auto& job : run.jobs) {
      if (std::ranges::find(first, next, job.number, &history::JobEntry::job) == next) continue;
      const auto count = job.results.benchmarks.size();
      cards.add(R"(<article class="card"><header><h3>{} {}</h3><span class="aside">)"
                R"(<a href="{}-benchmarks">run {}</a> · <code>{}</code> · {}</span></header>{})"
                "</article>",
                brief(job.row.title),
                badge(job.row.lease ? "gpu" : "calm", history::hardware_of(*view, job.row)),
                server::page_of_job(repository.name, number, job.number), number,
                view->started.commit.substr(0, 7), age_html(view->start_time),
                output::job_benchmarks_html(run, job, charts.grant(count), rows.grant(count)));
    }
  }
  if (has_more)
    cards.add(R"(<p class="note">These are the {} jobs with the newest commits.</p>)", kMostJobs);
  return cards;
}

}  // namespace

http::Response benchmarks_page(const PageRequest& request) {
  const auto& all = request.overview.repositories;
  if (all.empty()) throw server::NotFound("no repository is served");
  const auto& repository = request.named.empty() ? all[0] : request.repository();
  Markup choices;
  for (const auto& each : all) {
    choices.add(R"(<a href="/benchmarks/{}" aria-current="{}">{}</a>)", each.name,
                &each == &repository ? "page" : "false", each.name);
  }
  const auto branch = plan::short_ref(repository.default_branch);
  auto cards = trend_cards(request, repository, branch);
  if (cards.empty()) {
    cards = placeholder_html(
        "No run of the default branch has had benchmarks. They are read from the steps' output, "
        "from artifacts, and from the files that \"results\" names in .github/heddle.yml.");
  }
  const auto body =
      fill("{}{}", heading_html("Benchmarks", choices),
           section_html("trends", branch.empty() ? "Trends" : cat("Trends on ", branch), cards));
  return page_answer(request, {"Benchmarks · " + repository.name, "/benchmarks", body});
}

}  // namespace heddle::dashboard
