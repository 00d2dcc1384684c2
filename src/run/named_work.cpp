#include "run/named_work.h"

#include <algorithm>
#include <map>
#include <set>

#include "plan/forecast.h"
#include "run/flag_values.h"
#include "run/selection.h"

namespace heddle::run {
namespace {

struct WrittenLegs {
  std::vector<expr::Value> legs;
  std::set<const workflow::Workflow*> called;

  /// `selected` is as an invocation has it.
  void add(const workflow::Workflow& workflow, const std::vector<bool>& selected) {
    for (std::size_t at = 0; at < workflow.jobs.size(); ++at) {
      if (!selected.empty() && !selected[at]) continue;
      const auto& job = workflow.jobs[at];
      for (const auto& leg : plan::written_legs(job)) legs.push_back(leg.values);
      if (job.called && called.insert(job.called.get()).second) add(*job.called, {});
    }
  }
};

void add_unmet_job(const std::string& id, const history::RunView& view,
                   std::vector<store::RequestUnmet>& unmet) {
  const auto names = cat("-j names the job ", quote(id), ", which ");
  // A job that calls a workflow has only the rows of the jobs in that.
  std::map<std::string, bool> has_run_in;
  for (const auto& [number, job] : view.jobs) {
    const auto path = split(job.added.id, '/');
    if (!job.concluded || !equals_ignoring_case(path[0], id)) continue;
    if (job.concluded->tolerated && path.size() == 1) {
      unmet.push_back({names + "failed", true});
      return;
    }
    has_run_in[job.added.workflow] |= job.concluded->result != protocol::Result::skipped;
  }
  if (has_run_in.empty()) unmet.push_back({names + "is in no workflow that the event triggers"});
  for (const auto& [workflow, has_run] : has_run_in) {
    if (!has_run)
      unmet.push_back(
          {cat(names, "was skipped", has_run_in.size() > 1 ? " in " + quote(workflow) : "")});
  }
}

}  // namespace

void check_matrix_flags(const Request& request,
                        const std::vector<workflow::WorkflowPtr>& workflows) {
  const auto filter = parse_matrix_filter(request.matrix);
  if (filter.empty()) return;
  WrittenLegs written;
  for (const auto& workflow : workflows)
    written.add(*workflow, plan::select_jobs(*workflow, jobs_named(*workflow, request.jobs)));
  if (std::ranges::any_of(written.legs, &expr::Value::is_unknown)) return;
  if (const auto misfits = plan::describe_misfits(filter, written.legs); !misfits.empty())
    throw InvalidInput(misfits[0]);
}

std::vector<store::RequestUnmet> unmet_requests(const Request& request,
                                                const history::RunView& view,
                                                const plan::Scheduler& scheduler) {
  std::vector<store::RequestUnmet> unmet;
  if (view.cancelled) return unmet;
  for (const auto& id : request.jobs) add_unmet_job(id, view, unmet);

  const auto& legs = scheduler.filtered_legs();
  auto misfits = plan::describe_misfits(parse_matrix_filter(request.matrix), legs);
  if (std::ranges::none_of(legs, &expr::Value::is_unknown)) {
    for (auto& text : misfits) unmet.push_back({std::move(text), true});
  } else if (!misfits.empty()) {
    unmet.push_back(
        {"--matrix names a value that no leg has run with: a job that may have it was "
         "skipped"});
  }
  return unmet;
}

}  // namespace heddle::run
