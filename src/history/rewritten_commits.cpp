#include "history/rewritten_commits.h"

#include "support/base/error.h"
#include "support/git/git.h"

namespace heddle::history {

Strings rewritten_commits(const Strings& commits, const RunStarted& run) {
  if (commits.empty() || run.base_commit().empty()) return {};
  // The second option keeps a partial clone from fetching a commit that it lacks.
  Strings arguments = {"rev-list", "--ignore-missing", "--missing=allow-any"};
  arguments.insert(arguments.end(), commits.begin(), commits.end());
  const auto branch = without_prefix(run.base, "refs/heads/");
  arguments.insert(arguments.end(),
                   {"--not", run.base_commit(), run.base, cat("--remotes=*/", branch), "--"});
  try {
    return words(git::Git(run.root).attempt(std::move(arguments)).out, "\n");
  } catch (const Error&) {
    return {};  // the folder is gone, or there is no git
  }
}

}  // namespace heddle::history
