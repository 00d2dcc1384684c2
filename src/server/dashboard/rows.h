#pragma once

#include "server/dashboard/page.h"
#include "server/state/run_notes.h"

// Runs and events as rows of a list.
namespace heddle::dashboard {

/// Puts a card around the rows, or returns nothing if there are none.
[[nodiscard]] Markup list_html(const Markup& rows);

[[nodiscard]] Markup run_row(const PageRequest& request, const server::RepositoryRow& repository,
                             const history::RunEntry& run);
/// Returns the row of a run that is going on, with what each of its jobs is doing.
[[nodiscard]] Markup running_row(const PageRequest& request, const server::TaskRow& row,
                                 const history::RunView& view);
/// Returns the row of an event that has no run, or none yet.
[[nodiscard]] Markup event_row(const PageRequest& request, const server::TaskRow& row);

[[nodiscard]] std::string title_of(const server::Task& task);

/// How the dashboard shows an event that has no run.
struct EventStatus {
  history::Status status;
  /// A label such as "Awaiting approval" or "Nothing to run".
  std::string_view words;
};
[[nodiscard]] EventStatus status_of_event(const server::TaskRow& row);

/// Returns a link such as "run 13" or "a run that is queued".
[[nodiscard]] Markup successor_link(const std::string& repository,
                                    const server::Successor& successor);
/// Returns the buttons Approve and Reject for one of the row's `waiting_jobs`.
[[nodiscard]] Markup review_buttons(const PageRequest& request, const server::TaskRow& row,
                                    const server::WaitingJob& job);
/// Returns those of the buttons Approve, Cancel and Retry that apply.
[[nodiscard]] Markup event_buttons(const PageRequest& request, const server::TaskRow& row);

}  // namespace heddle::dashboard
