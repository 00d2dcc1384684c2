#pragma once

#include "server/dashboard/page_request.h"

// What someone without the token may read: the runs of one public repository, with nothing about
// other repositories or about the machines.
namespace heddle::dashboard {

/// If the request's path names a public repository or one of its events, this marks the request as
/// anonymous, fills it with what anyone may know, and returns true. It returns false alike for
/// what is private and for what does not exist.
[[nodiscard]] bool admit_anonymously(PageRequest& request, const server::ServerApi& server_api);

/// Returns the run as the request may see it. An anonymous request gets no names of hosts, GPUs and
/// instances, and no sentences that can quote those names, paths or other jobs.
[[nodiscard]] history::RunView visible_part(const PageRequest& request, history::RunView view);
/// Loads the run in `folder`, and returns its `visible_part`.
[[nodiscard]] history::RunView load_visible_run(const PageRequest& request,
                                                const std::string& folder);

}  // namespace heddle::dashboard
