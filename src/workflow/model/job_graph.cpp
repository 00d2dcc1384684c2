#include <algorithm>
#include <map>

#include "workflow/model/checks.h"

namespace heddle::workflow {
namespace {

/// Returns which jobs can never start, because they are in a cycle or depend on one.
std::vector<bool> find_blocked(const std::vector<Job>& jobs) {
  std::vector<std::vector<std::size_t>> dependants(jobs.size());
  std::vector<std::size_t> waiting(jobs.size());
  std::vector<std::size_t> free;
  for (std::size_t job = 0; job < jobs.size(); ++job) {
    waiting[job] = jobs[job].needs.size();
    if (waiting[job] == 0) free.push_back(job);
    for (const auto need : jobs[job].needs) dependants[need].push_back(job);
  }
  std::vector<bool> blocked(jobs.size(), true);
  while (!free.empty()) {
    const auto job = free.back();
    free.pop_back();
    blocked[job] = false;
    for (const auto dependant : dependants[job]) {
      if (--waiting[dependant] == 0) free.push_back(dependant);
    }
  }
  return blocked;
}

void report_cycles(const std::vector<Job>& jobs, const Reporter& reporter) {
  const auto blocked = find_blocked(jobs);
  std::vector<bool> seen(jobs.size());
  for (std::size_t start = 0; start < jobs.size(); ++start) {
    std::vector<std::size_t> path;
    auto job = start;
    while (blocked[job] && !seen[job]) {
      seen[job] = true;
      path.push_back(job);
      job = *std::ranges::find_if(jobs[job].needs, [&](std::size_t need) { return blocked[need]; });
    }
    Strings cycle;
    for (auto at = std::ranges::find(path, job); at != path.end(); ++at)
      cycle.push_back(jobs[*at].id);
    if (cycle.empty()) continue;
    reporter.error(jobs[job].position, "needs",
                   cat("these jobs wait for each other: ", printable(join(cycle, " -> ")), " -> ",
                       printable(jobs[job].id)),
                   "remove one of the \"needs\"");
  }
}

}  // namespace

void link_needs(std::vector<Job>& jobs, const Reporter& reporter) {
  std::map<std::string, std::size_t> by_id;
  Strings ids;
  for (const auto& job : jobs) {
    by_id.emplace(ascii_lower(job.id), ids.size());
    ids.push_back(job.id);
  }
  for (auto& job : jobs) {
    for (const auto* need : job["needs"].one_or_many()) {
      const auto id = need->text();
      if (id.empty() || need->has_expressions()) continue;  // the schema has reported these
      const auto found = by_id.find(ascii_lower(id));
      if (found == by_id.end()) {
        reporter.error(
            need->position, "needs",
            cat(quote(job.id), " needs ", quote(id), ", which is no job of this workflow"),
            suggest(id, ids, "its jobs"));
      } else if (std::ranges::find(job.needs, found->second) == job.needs.end()) {
        job.needs.push_back(found->second);
      }
    }
  }
  report_cycles(jobs, reporter);
}

}  // namespace heddle::workflow
