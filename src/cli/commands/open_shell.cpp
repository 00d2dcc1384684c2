#include <algorithm>
#include <tuple>

#include "run/coordinator/commands.h"
#include "run/coordinator/job_shell.h"
#include "run/setup/run_choice.h"
#include "support/base/error.h"

namespace heddle::run {
namespace {

const history::JobRow& choose_job(const history::RunView& view, const std::string& typed) {
  auto jobs = find_jobs(view, typed);
  std::erase_if(jobs, [&](int number) {
    const auto& job = view.jobs.at(number);
    return job.host.empty() || !has_failed(job.status());
  });
  if (jobs.empty() && std::ranges::any_of(view.jobs, [](const auto& entry) {
        return entry.second.paused && entry.second.status() == history::Status::running;
      }))
    throw InvalidInput(
        cat("run ", view.started.run, " is paused, with its shell where it was started"));
  if (jobs.empty())
    throw InvalidInput(cat(typed.empty() ? "no job failed" : cat(quote(typed), " did not fail"),
                           " in a step of run ", view.started.run,
                           ", and only a failed job's workspace is kept"));
  // Not every one's workspace is kept, and the first to fail is the likeliest cause.
  return view.jobs.at(std::ranges::min(jobs, {}, [&](int number) {
    const auto& job = view.jobs.at(number);
    return std::tuple(job.finished.workspace.empty(), job.concluded && job.concluded->tolerated,
                      job.start_time + job.seconds);
  }));
}

}  // namespace

int open_shell(RunChoice which, std::string job, const RunRequest& renewed) {
  take_job_for_run(which, job);
  const auto past = past_runs_in(which.directory);
  const int number = past.find(which.run);
  const auto view = past.load(number);
  return open_job_shell({view, choose_job(view, job), past.folder_of(number)}, renewed);
}

}  // namespace heddle::run
