#pragma once

#include <optional>
#include <string>
#include <vector>

#include "server/state/server_api.h"
#include "support/os/fd.h"

// The server's tasks and approvals on the disk. Any thread or process may call these functions.
// They throw `Error`. docs/reference/server-state.md gives the format.
namespace heddle::server {

[[nodiscard]] std::string serve_folder();
/// Returns the folder of a task that is not done.
[[nodiscard]] std::string folder_of_task(const std::string& id);

/// Returns an id that is the same for the same `identity` in that repository, and for nothing else.
[[nodiscard]] std::string task_id(std::string_view repository, std::string_view identity);

/// Stores the task durably. Returns false if a task with its id has been accepted before.
[[nodiscard]] bool accept_task(const Task& task, std::string_view payload);
/// Moves the task to the tasks that are done, and removes the files that are no longer needed.
void retire_task(const std::string& id, const Outcome& outcome);

/// Returns a closed descriptor if the task's process holds the lock. A child that inherits the
/// descriptor holds the lock too.
[[nodiscard]] Fd lock_task(const std::string& id);
[[nodiscard]] Outcome read_outcome(const std::string& id);
void write_outcome(const std::string& id, const Outcome& outcome);
[[nodiscard]] StopRequest read_stop(const std::string& id);
void write_stop(const std::string& id, const StopRequest& stop);

/// Tries to store that many bytes where tasks go. Returns why that fails, or an empty string.
[[nodiscard]] std::string probe_storage(std::size_t bytes);

/// Returns nothing if there is no such task. The row's state is `done` or `queued`, since the disk
/// does not tell the other states apart.
[[nodiscard]] std::optional<TaskRow> read_task(const std::string& id);
/// Returns the payload of a task that is not done, or that has failed without a run.
[[nodiscard]] std::string read_payload(const std::string& id);

/// Returns the tasks that are not done, the oldest first. `faults` gets a sentence for each task
/// that cannot be read.
[[nodiscard]] std::vector<TaskRow> open_tasks(Strings& faults);
/// Returns the newest task first.
[[nodiscard]] std::vector<TaskRow> latest_done_tasks(std::size_t most);

/// A run's folder keeps its task and payload, so that it can be run again.
void copy_task_into_run(const std::string& id, const std::string& run_folder);
/// Returns nothing for a run that the server did not start.
[[nodiscard]] std::optional<Task> task_of_run(const std::string& run_folder);
[[nodiscard]] std::string payload_of_run(const std::string& run_folder);

/// An approval holds for the task's pull request at the task's commit.
void record_approval(const Task& task, std::string_view by);
[[nodiscard]] bool is_approved(const Task& task);

/// Notes the errors that are about no job, as `Outcome::fixed_errors` names them, for a later event
/// of the same kind on that commit to clear.
void note_errors(const Task& task, const Outcome& outcome);
[[nodiscard]] Strings noted_errors(const Task& task, const std::string& commit);

/// Removes the approvals, heads, errors and finished tasks that are older than `seconds`.
void forget_old_tasks(double seconds);

/// The file appears whole or not at all, and is on the disk when this returns.
void write_durably(const std::string& path, std::string_view bytes);

}  // namespace heddle::server
