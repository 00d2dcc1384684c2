#include "output/terminal/graph_gutter.h"
#include "output/terminal/plan_report.h"

namespace heddle::output {
namespace {

using plan::Truth;

std::string verdict(const plan::JobForecast& job, const Palette& paint) {
  constexpr std::size_t kWidth = 9;
  if (job.runs == Truth::yes) return paint(Tone::good, padded("run", kWidth));
  if (job.runs == Truth::unknown) return paint(Tone::caution, padded("unknown", kWidth));
  return job.no_host ? paint(Tone::caution, padded("no host", kWidth))
                     : paint(Tone::faint, padded("skip", kWidth));
}

std::string whereabouts(const plan::JobForecast& job) {
  const auto& facts = job.facts;
  if (!facts.labels) return job.runs == Truth::no ? "" : "  host and GPUs unknown";
  const auto gpus = static_cast<std::size_t>(facts.placement.gpus);
  const bool placed = job.runs != Truth::no && !facts.placement.host.empty();
  return cat("  ", printable(join(*facts.labels)), placed ? " on " + facts.placement.host : "",
             gpus == 0 ? "" : ", " + count_of(gpus, "GPU"));
}

std::string draw_jobs(const std::vector<plan::JobForecast>& jobs, const Palette& paint) {
  Strings groups;
  for (const auto& job : jobs) groups.push_back(job.facts.id);
  const auto gutter = draw_gutter(find_edges(jobs), groups);
  std::string out;
  for (std::size_t index = 0; index < jobs.size(); ++index) {
    const auto& job = jobs[index];
    out += cat("  ", gutter[index].at_node, verdict(job, paint),
               paint(Tone::strong, printable(job.facts.name)),
               paint(Tone::accent, whereabouts(job)), '\n');
    const auto* next = index + 1 < jobs.size() ? &jobs[index + 1] : nullptr;
    if (next != nullptr && next->facts.id == job.facts.id && next->reason == job.reason) continue;
    out += cat("  ", gutter[index].below, "         ", paint(Tone::faint, printable(job.reason)),
               '\n');
  }
  return out;
}

}  // namespace

std::string show_suggestions(const std::vector<Suggestion>& suggestions, const Palette& paint) {
  std::string out;
  for (const auto& [file, jobs, command] : suggestions) {
    out += cat(
        "To run ",
        jobs.empty() ? "" : cat(jobs.size() == 1 ? "the job " : "the jobs ", join(jobs), " of "),
        printable(file), ":\n  ", paint(Tone::strong, printable(command)), '\n');
  }
  return out.empty() ? out : '\n' + out;
}

std::string PlanReport::text(const Palette& paint) const {
  auto out = cat("Plan for ", event, " on ", printable(ref), '\n');
  for (const auto& [workflow, trigger, jobs] : workflows) {
    out += cat(
        '\n', paint(Tone::strong, printable(workflow->file())), ": ",
        trigger.triggered ? paint(Tone::good, "triggered") : paint(Tone::faint, "not triggered"),
        ": ", trigger.reason, '\n');
    if (trigger.triggered) out += draw_jobs(jobs, paint);
  }
  return out + show_suggestions(suggestions, paint);
}

}  // namespace heddle::output
