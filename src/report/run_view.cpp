#include "report/run_view.h"

#include <algorithm>

#include "base/overloaded.h"

namespace heddle::report {

using protocol::Result;

std::string_view JobRow::status() const {
  if (!concluded) return "running";
  if (concluded->no_host) return "no host";
  return finished.timed_out ? "timed out" : name_of(concluded->result);
}

std::string InstanceRow::title() const {
  Strings details = {started.provider, started.profile, id};
  std::erase(details, "");
  return printable(cat(started.instance, " (", join(details), ')'));
}

const InstanceRow* RunView::find_instance(std::string_view name) const {
  const auto found = std::ranges::find_if(
      instances, [&](const auto& row) { return row.started.instance == name; });
  return found == instances.end() ? nullptr : &*found;
}

void RunView::apply_to_instances(const store::Record& record) {
  if (const auto* start = std::get_if<store::InstanceStarted>(&record.fact))
    instances.push_back({*start, "", record.time});
  const auto* ready = std::get_if<store::InstanceReady>(&record.fact);
  const auto* ended = std::get_if<store::InstanceEnded>(&record.fact);
  for (auto& row : instances) {
    if (!row.ended) row.seconds = record.time - row.start_time;
    if (ready != nullptr && ready->instance == row.started.instance) row.id = ready->id;
    if (ended != nullptr && ended->instance == row.started.instance) row.ended = *ended;
  }
}

void RunView::apply(const store::Record& record) {
  if (const auto* start = std::get_if<store::RunStarted>(&record.fact)) {
    started = *start;
    start_time = record.time;
  }
  seconds = record.time - start_time;
  const bool is_superseded = std::holds_alternative<store::Superseded>(record.fact);
  cancelled |= std::holds_alternative<store::RunCancelled>(record.fact) ||
               (is_superseded && record.job == 0);
  lost_a_job |= is_superseded;
  if (record.job == 0) {
    apply_to_instances(record);
    return;
  }

  auto& job = jobs[record.job];
  if (!job.steps.empty() && !job.steps.back().finished) job.steps.back().log_end = record.log_size;
  std::visit(
      Overloaded{[&](const store::JobAdded& added) {
                   job.added = added;
                   job.title = printable(started.workflows.size() > 1
                                             ? cat(added.workflow, " / ", added.name)
                                             : added.name);
                 },
                 [&](const store::JobStarted& start) {
                   if (job.host.empty()) job.start_time = record.time;
                   job.host = start.host;
                 },
                 [&](const store::JobRetried& retry) {
                   job.steps.clear();
                   job.left_out.clear();
                   job.retried_after = retry.reason;
                 },
                 [&](const protocol::StepStarted& step) {
                   job.steps.push_back({step, {}, {}, record.log_size, record.log_size});
                 },
                 [&](const protocol::StepFinished& step) {
                   if (!job.steps.empty()) job.steps.back().finished = step;
                 },
                 [&](const protocol::StepLeftOut& step) { job.left_out.push_back(step); },
                 [&](const protocol::JobWaited& wait) { job.waited += wait.seconds; },
                 [&](const protocol::GpusLeased& lease) { job.lease = lease; },
                 [&](const protocol::GpuUsage& usage) {
                   if (!job.steps.empty()) job.steps.back().usage.push_back(usage);
                   job.gpu_seconds += usage.seconds;  // in case its worker dies
                 },
                 [&](const protocol::GpusReleased& end) { job.gpu_seconds = end.gpu_seconds; },
                 [&](const protocol::GpuQuarantined& gpu) { job.quarantined.push_back(gpu); },
                 [&](const protocol::JobFinished& finished) { job.finished = finished; },
                 [&](const store::JobConcluded& concluded) {
                   job.concluded = concluded;
                   if (!job.host.empty()) job.seconds = record.time - job.start_time;
                 },
                 [](const auto&) {}},
      record.fact);
}

std::string_view RunView::conclusion() const {
  if (!std::ranges::all_of(instances, &InstanceRow::is_stopped)) return "failure";
  if (cancelled) return "cancelled";
  bool incomplete = false;
  for (const auto& [number, job] : jobs) {
    if (!job.concluded) return "failure";
    const auto result = job.concluded->result;
    if ((result == Result::cancelled && (!lost_a_job || job.finished.timed_out)) ||
        (result == Result::failure && !job.concluded->tolerated))
      return "failure";
    incomplete |= job.concluded->no_host;
  }
  if (lost_a_job) return "cancelled";
  return incomplete ? "incomplete" : "success";
}

}  // namespace heddle::report
