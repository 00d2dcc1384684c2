// Approving a fork's commit, and the jobs that wait for their environment.

#include <algorithm>

#include "run/coordinator/approvals.h"
#include "server/queue/repository_queue.h"

namespace heddle::server {
namespace {

bool have_same_head(const Task& one, const Task& other) {
  return one.pull_request == other.pull_request && one.commit == other.commit;
}

}  // namespace

std::vector<WaitingJob> RepositoryQueue::Entry::waiting_jobs() const {
  std::vector<WaitingJob> jobs;
  if (!tail || is_cancelling()) return jobs;
  for (const auto& [number, job] : tail->view().jobs) {
    if (job.awaits_approval && !job.concluded && !reviewed.contains(number))
      jobs.push_back({number, job.title, job.added.environment});
  }
  return jobs;
}

bool RepositoryQueue::Entry::only_waits() const {
  return tail && tail->only_waits() && !is_cancelling() &&
         std::ranges::none_of(reviewed,
                              [&](int job) { return tail->view().jobs.at(job).awaits_approval; });
}

bool RepositoryQueue::approve(const Task& task) {
  auto* entry = find(task.id);
  if (const auto jobs = entry == nullptr ? std::vector<WaitingJob>() : entry->waiting_jobs();
      !jobs.empty()) {
    for (const auto& waiting : jobs) review_job(task.id, waiting.job, true);
    return true;
  }
  // The page may be of an event in whose place a later one of the same commit waits.
  if (!task.from_fork || std::ranges::none_of(entries_, [&](const Entry& each) {
        return each.state == State::held && have_same_head(each.task, task);
      })) {
    if (entry == nullptr) return false;
    throw InvalidInput("it does not wait for approval");
  }
  record_approval(task, "the dashboard");
  release_approved();
  return true;
}

bool RepositoryQueue::review_job(const std::string& id, int job, bool approved) {
  auto* entry = find(id);
  if (entry == nullptr) return false;
  if (std::ranges::count(entry->waiting_jobs(), job, &WaitingJob::job) == 0 ||
      !run::answer_approval(folder_of_run(*entry), job, {approved, "a user of the dashboard"}))
    throw InvalidInput(cat("job ", job, " does not wait for approval"));
  entry->reviewed.insert(job);
  return true;
}

// The latest event stays, since its payload has the pull request's present labels and title.
void RepositoryQueue::take_over_waiting(Entry& entry) {
  auto& workflows = entry.outcome.workflows;
  if (workflows.empty() || entry.task.reruns != 0) return;
  for (auto& older : entries_) {
    if (&older == &entry) break;
    const bool waits = older.state == State::held ||
                       (older.state == State::queued && !older.outcome.workflows.empty());
    if (!waits || older.task.reruns != 0 || !have_same_head(older.task, entry.task)) continue;
    for (const auto& file : older.outcome.workflows) {
      if (!has(workflows, file)) workflows.push_back(file);
    }
    if (!entry.task.has_default_action() && entry.outcome.action.empty())
      entry.outcome.action =
          older.task.has_default_action() ? older.task.action : older.outcome.action;
    write_outcome(entry.task.id, entry.outcome);
    entry.was_held |= std::exchange(older.was_held, false);
    conclude(older, verdict::kIdle, "a later event of this commit has taken its place");
  }
}

bool RepositoryQueue::is_replaced(const Entry& entry) const {
  return std::ranges::any_of(entries_, [&](const Entry& other) {
    return other.task.pull_request == entry.task.pull_request && other.task.reruns == 0 &&
           other.task.received >= entry.task.received &&
           (other.task.commit != entry.task.commit || other.task.action == "closed");
  });
}

void RepositoryQueue::release_approved() {
  for (auto& entry : entries_) {
    if (entry.state != State::held || !is_approved(entry.task)) continue;
    entry.state = State::queued;
    entry.ready_since = wall_time();
    entry.failures = 0;
  }
}

}  // namespace heddle::server
