#include "history/dependants.h"

#include <algorithm>

namespace heddle::history {
namespace {

/// Returns a key for the job that `job` knows as `id`. Each matrix leg of a workflow call has jobs
/// with the same ids, and only their names tell them apart.
std::string scoped_key(const JobAdded& job, std::string_view id) {
  std::size_t end = 0;
  for (auto depth = std::ranges::count(id, '/'); depth > 0 && end != std::string::npos; --depth)
    end = job.name.find(" / ", end + 1);
  return cat(job.workflow, '\n', job.name.substr(0, end), '\n', id);
}

}  // namespace

void Dependants::add(const JobAdded& job, const std::string& root) {
  for (auto end = job.id.size(); end != std::string::npos && end > 0;
       end = job.id.rfind('/', end - 1))
    roots_.try_emplace(scoped_key(job, job.id.substr(0, end)), root);
}

std::optional<std::string> Dependants::spread_to(const JobAdded& job) {
  for (const auto& need : job.needs) {
    if (const auto found = roots_.find(scoped_key(job, need)); found != roots_.end()) {
      add(job, found->second);
      return found->second;
    }
  }
  return std::nullopt;
}

}  // namespace heddle::history
