#pragma once

#include <cstddef>
#include <string>

#include "job/disk/disk_space.h"
#include "protocol/hosts.h"
#include "protocol/job_spec.h"

namespace heddle::hosts {

/// This machine as a place for jobs: its settings, and heddle's folders on it.
struct LocalHost {
  protocol::HostProfile profile;
  std::string cache;
  std::string state;

  [[nodiscard]] static LocalHost for_own_runs(protocol::HostProfile profile);
  /// For the runs of another machine, with the settings that it has for this one. Throws `Error`.
  [[nodiscard]] static LocalHost for_remote_workers(const protocol::HostProfile& given);

  [[nodiscard]] std::string work_directory() const;
  /// `concurrent_jobs` is the flag, or 0. It can raise the default number of slots, but not one
  /// that the machine's owner has set.
  [[nodiscard]] protocol::SlotRule slot_rule(std::size_t concurrent_jobs) const;
  /// Removes kept workspaces, snapshots and mirrors until `min-free-disk` is free where jobs work.
  job::Removed make_room(bool only_count) const;  // NOLINT(modernize-use-nodiscard)
  /// Removes them only if the disk of `folder` is too full to record a run or an event in it.
  void make_room_to_write(const std::string& folder) const;
  /// What the run asks for, completed from the settings.
  [[nodiscard]] protocol::IsolationSpec isolation(protocol::IsolationSpec asked) const;
  /// Adds to a job all that depends on its host. Returns what the user should know. Throws `Error`.
  [[nodiscard]] Strings complete_spec(protocol::JobSpec& spec) const;
};

/// Sets the folders under `cache`. Untrusted jobs have their own, since the usual ones hold what
/// was fetched with credentials.
void place_downloads(git::DownloadSpec& downloads, const std::string& cache,
                     const protocol::JobPolicy& policy);

/// A remote worker's state on this machine, under a folder that others may share.
[[nodiscard]] std::string worker_state(const std::string& folder);

}  // namespace heddle::hosts
