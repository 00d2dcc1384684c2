#pragma once

#include <string>

#include "server/state/mirror.h"
#include "server/state/task.h"

// Deliveries come late, twice or never. These functions keep on the disk what is needed to
// recognize that. They throw `Error`.
namespace heddle::server {

/// Returns whether a newer commit of the task's ref or pull request has had its turn already. If
/// none has, a push is noted as the newest. `commit` and `before` are those of a push. Only a task
/// process that has fetched may call this function, since a repository's task processes start one
/// at a time.
[[nodiscard]] bool note_turn_and_check_if_outdated(const Task& task, const ServedMirror& mirror,
                                                   const std::string& commit,
                                                   const std::string& before);
/// Returns the commit of the newest push to `ref` that has had its turn, or an empty string.
[[nodiscard]] std::string newest_push(const std::string& repository, const std::string& ref);

/// Records the head of the task's pull request. Returns false if a later event has named another.
[[nodiscard]] bool note_head(const Task& task);

void note_delivered_push(const Task& task);
[[nodiscard]] bool was_push_delivered(const Task& task);

void note_destroyed_merge_group(const Task& task);
[[nodiscard]] bool is_merge_group_destroyed(const Task& task);

}  // namespace heddle::server
