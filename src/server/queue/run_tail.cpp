#include "server/queue/run_tail.h"

namespace heddle::server {
namespace {

/// This is longer than the time within which a run counts two signals as one.
constexpr double kSignalGapSeconds = 0.05;

bool has_only_waiting_jobs(const history::RunView& view) {
  bool waits = false;
  for (const auto& [number, job] : view.jobs) {
    if (job.concluded) continue;
    if (!job.host.empty()) return false;
    waits |= job.awaits_approval;
  }
  return waits;
}

}  // namespace

RunTail::RunTail(const std::string& folder, const Task& task, bool posts_skipped, Strings expanding)
    : journal_(folder), statuses_(task, posts_skipped, std::move(expanding)) {
  view_.unfinished = history::Status::running;
}

std::vector<CommitStatus> RunTail::advance(const std::string& commit, bool is_over, bool is_live,
                                           Totals& totals) {
  bool has_news = is_over;
  while (const auto record = journal_.next()) {
    if (std::holds_alternative<history::RunCancelled>(record->fact) && ++cancels_ == 1) {
      only_waits_ = has_only_waiting_jobs(view_);
      forceable_at_ = now() + kSignalGapSeconds;
    }
    view_.apply(*record);
    count(*record, totals);
    has_news = true;
  }
  if (!has_news) return {};
  news_at_ = now();
  if (cancels_ == 0) only_waits_ = has_only_waiting_jobs(view_);
  if (is_over && view_.unfinished) {
    view_.unfinished = history::Status::lost;
    for (auto& [number, job] : view_.jobs) job.lost = !job.concluded;
  }
  auto statuses = statuses_.update(view_, commit, is_live);
  for (auto& [number, job] : view_.jobs) {
    if (!job.concluded) continue;
    job.results = {};
    job.judged.reset();
  }
  return statuses;
}

void RunTail::count(const history::Record& record, Totals& totals) {
  if (std::holds_alternative<history::JobAdded>(record.fact)) added_[record.job] = record.time;
  if (std::holds_alternative<protocol::GpuQuarantined>(record.fact)) ++totals.quarantines;
  if (!std::holds_alternative<history::JobConcluded>(record.fact)) return;
  const auto& job = view_.jobs[record.job];
  if (job.host.empty()) return;
  ++totals.jobs;
  // A wait in a concurrency group comes before the start, and so is in the first term already.
  totals.job_wait_seconds += job.start_time - added_[record.job];
  for (const auto& wait : job.waits) {
    if (wait.begin >= job.start_time) totals.job_wait_seconds += wait.end - wait.begin;
  }
  totals.gpu_seconds_held += job.gpu_seconds;
  for (const auto& step : job.steps) {
    for (const auto& usage : step.usage)
      totals.gpu_seconds_used += usage.seconds * usage.utilization.value_or(0) / 100;
  }
}

}  // namespace heddle::server
