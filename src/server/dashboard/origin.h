#pragma once

#include <string>

#include "server/dashboard/page.h"

// Where an event's code comes from, and who wrote it. The person who caused a pull request's event
// is never named, since a maintainer who labels or reopens one would seem to be its author.
namespace heddle::dashboard {

/// Returns a text such as "pull request #7 from the fork alice/kernels", with links.
[[nodiscard]] Markup pull_request_html(const PageRequest& request, const server::Task& task);
/// Returns "by alice", or "opened by alice" for a pull request. The result is empty if nobody is
/// known.
[[nodiscard]] std::string byline_of(const server::Task& task);

/// Returns items for a list of the class "facts": the event, the ref or pull request, the commit
/// and the person. `event` is passed apart, because a run that the server did not start can have
/// any event.
[[nodiscard]] Markup event_facts(const PageRequest& request, const server::Task& task,
                                 std::string_view event, const std::string& commit);

/// For a fork's commit that waits, `origin_table` shows what would be approved, and
/// `approval_question` asks for confirmation.
[[nodiscard]] Markup origin_table(const PageRequest& request, const server::TaskRow& row);
[[nodiscard]] std::string approval_question(const server::TaskRow& row);

}  // namespace heddle::dashboard
