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
  [[nodiscard]] Strings settle(protocol::JobSpec& spec) const;
};

/// What a clean-up has done, and what it has to leave, as sentences for the user.
struct Cleanup {
  static constexpr std::string_view kType = "cleanup";
  Strings done;
  Strings left;

  void add(const Cleanup& more);

  static void fields(auto& self, auto&& field) {
    field("done", self.done);
    field("left", self.left);
  }
};

/// Removes the processes and containers of jobs whose workers have died, by the records in a site's
/// `state`. With `wait`, it also waits for workers that are winding up a dead run's job.
[[nodiscard]] Cleanup clear_dead_jobs(const std::string& state, bool wait);

/// Sets the folders under `cache`. Untrusted jobs have their own, since the usual ones hold what
/// was fetched with credentials.
void place_downloads(protocol::DownloadSpec& downloads, const std::string& cache, bool untrusted);

/// A remote worker's state on this machine, under a folder that others may share.
[[nodiscard]] std::string worker_state(const std::string& folder);

}  // namespace heddle::hosts
