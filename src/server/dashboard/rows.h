#pragma once

#include <vector>

#include "server/dashboard/page.h"
#include "server/state/run_notes.h"

// Runs and events as rows of a list.
namespace heddle::dashboard {

/// A card around them; nothing for none.
[[nodiscard]] Markup list_html(const Markup& rows);

[[nodiscard]] Markup run_row(const PageRequest& request, const server::RepositoryRow& repository,
                             const history::RunDigest& run);
/// With what each of its jobs is doing.
[[nodiscard]] Markup running_row(const PageRequest& request, const server::TaskRow& row,
                                 const history::RunView& view);
/// For one that has no run, or none yet.
[[nodiscard]] Markup event_row(const PageRequest& request, const server::TaskRow& row);

[[nodiscard]] inline bool has_run(const server::TaskRow& row) {
  return row.outcome.has_begun && row.outcome.run != 0;
}
[[nodiscard]] std::string title_of(const server::Task& task);

struct Standing {
  /// As `output::status_icon` takes it.
  std::string_view status;
  /// "Awaiting approval", "Nothing to run".
  std::string_view words;
};
[[nodiscard]] Standing standing_of(const server::TaskRow& row);

/// "run 13", or "a run that is queued".
[[nodiscard]] Markup successor_link(const std::string& repository,
                                    const server::Successor& successor);
/// Approve and Reject, for one of the row's `waiting_jobs`.
[[nodiscard]] Markup review_buttons(const PageRequest& request, const server::TaskRow& row,
                                    const server::WaitingJob& job);
/// Approve, Cancel or Retry, as far as they apply.
[[nodiscard]] Markup event_buttons(const PageRequest& request, const server::TaskRow& row);

}  // namespace heddle::dashboard
