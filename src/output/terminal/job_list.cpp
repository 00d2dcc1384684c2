#include "output/terminal/job_list.h"

#include <algorithm>

#include "output/terminal/table.h"
#include "workflow/expr/json.h"

namespace heddle::output {
namespace {

/// Returns, for each job, the length of its longest chain of needs.
std::vector<std::size_t> stages_of(const workflow::Workflow& workflow) {
  std::vector<std::size_t> stages(workflow.jobs.size());
  for (bool changed = true; std::exchange(changed, false);) {
    for (std::size_t job = 0; job < stages.size(); ++job) {
      for (const auto need : workflow.jobs[job].needs) {
        if (stages[job] > stages[need]) continue;
        stages[job] = stages[need] + 1;
        changed = true;
      }
    }
  }
  return stages;
}

}  // namespace

std::string list_jobs(const std::vector<workflow::WorkflowPtr>& workflows, bool json) {
  std::vector<Strings> rows = {
      {"Stage", "Job ID", "Job name", "Workflow name", "Workflow file", "Events"}};
  expr::Array objects;
  for (const auto& workflow : workflows) {
    const auto stages = stages_of(*workflow);
    const auto events = workflow->events();
    for (std::size_t index = 0; index < stages.size(); ++index) {
      const auto& job = workflow->jobs[index];
      const auto name = job["name"] ? job["name"].text() : job.id;
      rows.push_back({cat(stages[index]), job.id, printable(name), printable(workflow->name()),
                      printable(workflow->file()), join(events, ",")});
      objects.emplace_back(expr::Object{{"stage", stages[index]},
                                        {"id", job.id},
                                        {"name", name},
                                        {"workflow", workflow->name()},
                                        {"file", workflow->file()},
                                        {"events", expr::Array(events.begin(), events.end())}});
    }
  }
  return json ? expr::to_pretty_json(objects) + '\n' : plain_table(rows);
}

}  // namespace heddle::output
