#include <algorithm>
#include <cmath>
#include <map>

#include "history/index.h"
#include "server/dashboard/machine.h"
#include "server/dashboard/page.h"
#include "server/dashboard/routes.h"
#include "support/base/units.h"

namespace heddle::dashboard {
namespace {

using expr::Value;

/// A job's lease on one GPU.
struct Hold {
  std::string page;
  std::string run;
  std::string job;
  history::Status status;
  std::string model;
  history::Span span;
  output::GpuTime time;
};

/// The leases by host and GPU id, the newest first.
using Holds = std::map<std::pair<std::string, std::string>, std::vector<Hold>>;

void add_holds(const std::string& repository, const history::RunView& view, Holds& into) {
  for (const auto& [number, job] : view.jobs) {
    // An instance's GPUs are gone with it.
    if (!job.lease || !job.held || job.kept || view.find_instance(job.host) != nullptr) continue;
    Hold hold{server::page_of_job(repository, view.started.run, number),
              cat(repository, ", run ", view.started.run),
              job.title,
              job.status(),
              job.lease->model,
              *job.held};
    hold.time.add(job);
    for (const auto& id : job.lease->gpus) into[{job.host, id}].push_back(hold);
  }
}

Holds recent_holds(const server::Overview& overview) {
  constexpr std::size_t kMostRuns = 300;
  constexpr std::size_t kMostJournals = 60;
  std::vector<std::pair<const server::RepositoryRow*, history::RunEntry>> runs;
  for (const auto& repository : overview.repositories) {
    history::Index index(repository.runs_folder);
    for (auto& run : index.runs(kMostRuns, [](const auto&) { return true; })) {
      if (run.gpu_seconds > 0 || run.conclusion == history::Status::running)
        runs.emplace_back(&repository, std::move(run));
    }
  }
  std::ranges::sort(runs, {}, [](const auto& each) { return -each.second.started; });
  runs.resize(std::min(runs.size(), kMostJournals));
  Holds holds;
  for (const auto& [repository, run] : runs) {
    if (const auto view = try_to_load_run(cat(repository->runs_folder, '/', run.run)))
      add_holds(repository->name, *view, holds);
  }
  for (auto& [gpu, list] : holds)
    std::ranges::sort(list, {}, [](const Hold& hold) { return -hold.span.begin; });
  return holds;
}

/// All strips have the same scale, from `begin` until now.
Markup strip(const std::vector<Hold>& holds, double begin) {
  constexpr double kThinnest = 0.3;
  const double seconds = std::max(wall_time() - begin, 1.0);
  Markup bars;
  for (const auto& hold : holds) {
    if (hold.span.end < begin) continue;
    const double x = std::clamp((hold.span.begin - begin) / seconds * 100, 0.0, 100 - kThinnest);
    const double end = std::clamp((hold.span.end - begin) / seconds * 100, x + kThinnest, 100.0);
    bars.add(R"(<a href="{}"><rect class="{}" x="{}%" width="{}%" height="100%" rx="2">)"
             "<title>{}: {}</title></rect></a>",
             hold.page, output::tone_class(name_of(hold.status)) == "bad" ? "bad" : "gpu", x,
             end - x, hold.run, brief(hold.job));
  }
  return fill(R"(<div class="strip"><svg role="img" aria-label="When it was held">{}</svg>)"
              "<small>{} ago</small><small>now</small></div>",
              bars, format_duration(seconds));
}

Markup history_of(const std::vector<Hold>& holds, double begin) {
  constexpr std::size_t kMost = 6;
  if (holds.empty()) return fill(R"(<p class="note">No recent run has held it.</p>)");
  Markup rows;
  for (std::size_t at = 0; at < std::min(holds.size(), kMost); ++at) {
    const auto& hold = holds[at];
    rows.add(R"(<li>{}<span class="what"><a href="{}">{}</a> <small>{}</small></span>)"
             R"(<span class="aside">{}{} · {}</span></li>)",
             output::status_icon(name_of(hold.status)), hold.page, brief(hold.job), hold.run,
             format_duration(hold.span.end - hold.span.begin),
             hold.time.used ? ", " + hold.time.share() : "", age_html(hold.span.begin));
  }
  return fill(R"({}<ul class="holds">{}</ul>)", strip(holds, begin), rows);
}

std::string readings_of(const Value& gpu) {
  const auto bytes = [&](std::string_view key) {
    return format_bytes(static_cast<std::uint64_t>(gpu[key].to_number()));
  };
  Strings parts = {gpu["arch"].string()};
  if (gpu["memory"].is_number())
    parts.push_back((gpu["memory_used"].is_number() ? bytes("memory_used") + " of " : "") +
                    bytes("memory"));
  for (const auto& [key, unit] :
       {std::pair{"utilization", "% busy"}, {"celsius", " °C"}, {"watts", " W"}}) {
    if (gpu[key].is_number()) parts.push_back(cat(std::lround(gpu[key].to_number()), unit));
  }
  std::erase(parts, "");
  return join(parts, " · ");
}

Markup present_state(const Value& gpu) {
  Markup items;
  const auto add = [&](std::string_view tone, std::string_view label, std::string_view text) {
    if (!text.empty())
      items.add("<li><span>{}</span><p>{}</p></li>", badge(tone, label), brief(text, 600));
  };
  const auto describe = [](const Value& ticket) {
    return cat(ticket["name"].string(), " (", ticket["user"].string(), "), for ",
               time_since(ticket["since"].to_number()));
  };
  add("bad", "fault",
      gpu["state"].string() != "quarantined"
          ? gpu["fault"].string()
          : cat(gpu["fault"].string(), "; when it is repaired, run \"heddle gpus clear ",
                shell_quote(gpu["id"].string()), '"'));
  for (const auto& cause : gpu["throttling"].array()) add("warn", "throttling", cause.string());
  if (!gpu["holder"].is_null()) add("gpu", "held by", describe(gpu["holder"]));
  add("warn", "in use by", gpu["busy_with"].string());
  for (const auto& ticket : gpu["queue"].array()) add("warn", "waiting", describe(ticket));
  return fill_if(R"(<ul class="problems">{}</ul>)", items);
}

std::string_view tone_of_state(std::string_view state) {
  if (state == "free") return "good";
  if (state == "leased") return "gpu";
  return state == "quarantined" ? "bad" : "warn";
}

Markup gpu_card(std::string_view model, std::string_view id, std::string_view aside,
                std::string_view state, const Markup& body) {
  return fill(R"(<article class="card device"><header><h3>{} <code class="place">{}</code></h3>)"
              R"(<span class="aside">{}</span>{}</header>{}</article>)",
              brief(model.empty() ? "GPU" : model), brief(id), brief(aside),
              badge(tone_of_state(state), state), body);
}

}  // namespace

http::Response gpus_page(const PageRequest& request) {
  constexpr double kLongestStrip = 86'400;
  const auto survey = survey_gpus(request.options);
  auto holds = recent_holds(request.overview);
  double begin = wall_time();
  for (const auto& [gpu, list] : holds) begin = std::min(begin, list.back().span.begin);
  begin = std::max(begin, wall_time() - kLongestStrip);

  auto here =
      faults_html("error", survey.failure.empty() ? survey.warnings : Strings{survey.failure});
  for (const auto& gpu : survey.gpus.array()) {
    const auto& id = gpu["id"].string();
    here += gpu_card(gpu["model"].string(), id, readings_of(gpu), gpu["state"].string(),
                     fill("{}{}", present_state(gpu), history_of(holds[{"local", id}], begin)));
    holds.erase({"local", id});
  }
  if (survey.failure.empty() && survey.gpus.array().empty())
    here +=
        placeholder_html(fill("This machine has no GPU. <code>heddle doctor</code> tells more."));

  Markup elsewhere;
  for (const auto& [gpu, list] : holds) {
    const auto& [host, id] = gpu;
    const bool is_held = !list[0].span.is_over && list[0].status == history::Status::running;
    elsewhere += gpu_card(list[0].model, id, host == "local" ? "was on this machine" : "on " + host,
                          is_held ? "leased" : "", history_of(list, begin));
  }
  const auto body =
      fill("{}{}{}", heading_html("GPUs", "Who holds each, who waits, and who has had it"),
           section_html("here", "On this machine", here),
           section_html("elsewhere", "Others that recent runs have held", elsewhere));
  return page_answer(request, {"GPUs", "/gpus", body, 3});
}

}  // namespace heddle::dashboard
