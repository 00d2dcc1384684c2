#include "hosts/local/dead_jobs.h"

#include "job/isolation/container/container_record.h"
#include "support/base/error.h"
#include "support/ledger/jobs.h"

namespace heddle::hosts {

void Cleanup::add(const Cleanup& more) {
  done.insert(done.end(), more.done.begin(), more.done.end());
  left.insert(left.end(), more.left.begin(), more.left.end());
}

Cleanup clear_dead_jobs(const std::string& state, bool wait) {
  Cleanup cleanup;
  Strings failures;
  Strings unfinished;
  std::size_t cleared = 0;
  for (auto& entry : ledger::take_abandoned(state + "/jobs", wait, unfinished)) {
    try {
      ledger::clear_job(entry.read());
      entry.settle();
      ++cleared;
    } catch (const Error& error) {
      failures.push_back(cat(entry.path(), ": ", error.what()));
    }
  }
  const auto containers = isolation::recover_containers(state + "/containers");
  if (containers.recovered > 0) {
    cleanup.done.push_back(
        cat("removed the containers of ", count_of(containers.recovered, "job"), " that had died"));
  } else if (cleared > 0) {
    cleanup.done.push_back(cat("cleaned up after ", count_of(cleared, "job"), " that had died"));
  }
  failures.insert(failures.end(), containers.failures.begin(), containers.failures.end());
  for (const auto& failure : failures)
    cleanup.left.push_back("cannot clean up after a job that died: " + printable(failure));
  if (!unfinished.empty())
    cleanup.left.push_back(cat("the clean-up steps of ", count_of(unfinished.size(), "job"),
                               " whose run has died are still running"));
  return cleanup;
}

}  // namespace heddle::hosts
