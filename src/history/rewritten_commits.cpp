#include "history/rewritten_commits.h"

#include "support/base/error.h"
#include "support/os/process.h"

namespace heddle::history {

Strings rewritten_commits(const Strings& commits, const RunStarted& run) {
  if (commits.empty() || run.base_commit().empty()) return {};
  // The second option keeps a partial clone from fetching a commit that it lacks.
  Strings argv = {"git", "rev-list", "--ignore-missing", "--missing=allow-any"};
  argv.insert(argv.end(), commits.begin(), commits.end());
  const auto branch = without_prefix(run.base, "refs/heads/");
  argv.insert(argv.end(),
              {"--not", run.base_commit(), run.base, cat("--remotes=*/", branch), "--"});
  try {
    return words(run_plainly({"", std::move(argv), inherited_environment(), run.root}).out, "\n");
  } catch (const Error&) {
    return {};  // the folder is gone, or there is no git
  }
}

}  // namespace heddle::history
