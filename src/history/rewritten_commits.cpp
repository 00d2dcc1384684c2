#include "history/rewritten_commits.h"

#include <algorithm>

#include "base/error.h"
#include "base/process.h"

namespace heddle::history {
namespace {

bool went_wrong_on_a_commit(const JobDigest& job) {
  const auto regressed = [](const Figure& figure) { return figure.change == "regression"; };
  return !job.commit.empty() && (!job.succeeded || std::ranges::any_of(job.figures, regressed));
}

}  // namespace

void drop_rewritten_failures(std::vector<JobDigest>& past, const store::RunStarted& run) {
  // The second option keeps a partial clone from fetching a commit that it lacks.
  Strings argv = {"git", "rev-list", "--ignore-missing", "--missing=allow-any"};
  const auto options = argv.size();
  for (const auto& job : past) {
    if (went_wrong_on_a_commit(job)) argv.push_back(job.commit);
  }
  if (argv.size() == options || run.base_commit().empty()) return;
  const auto branch = without_prefix(run.base, "refs/heads/");
  argv.insert(argv.end(),
              {"--not", run.base_commit(), run.base, cat("--remotes=*/", branch), "--"});
  try {
    const auto gone =
        words(run_plainly({"", std::move(argv), inherited_environment(), run.root}).out, "\n");
    std::erase_if(past, [&](const JobDigest& job) {
      return went_wrong_on_a_commit(job) && has(gone, job.commit);
    });
  } catch (const Error&) {
    return;  // the folder is gone, or there is no git
  }
}

}  // namespace heddle::history
