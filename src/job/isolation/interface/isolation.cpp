#include "job/isolation/interface/isolation.h"

#include "job/isolation/engines/engine_list.h"
#include "support/base/error.h"
#include "support/os/process_tree.h"

namespace heddle::isolation {

void Isolation::throw_start_failure(const std::string& message) const {
  throw Error(message);
}

bool end_job_processes(StepsEnd end) {
  if (end != StepsEnd::without_result) return end == StepsEnd::clean;
  const auto is_the_jobs = [](const ProcessInfo& child) { return !is_engine_daemon(child.pid); };
  return end_descendants(kGraceSeconds, is_the_jobs).empty();
}

}  // namespace heddle::isolation
