#pragma once

#include <cstddef>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "history/records.h"
#include "support/os/fd.h"

namespace heddle::history {

/// Appends to the journal and the logs of one run. A write that fails does not throw, because
/// the run's clean-up must go on: see `failure`. What finds the disk full is kept, up to a limit,
/// and written by a later `flush`.
class Journal {
 public:
  /// Makes the folder of the repository's next run under `runs_folder`. Throws `Error`.
  explicit Journal(const std::string& runs_folder);

  [[nodiscard]] int run() const { return run_; }
  [[nodiscard]] const std::string& folder() const { return folder_; }

  /// Records are gathered until `flush`.
  Record append(int job, Fact fact, int step = 0);
  void append_log(int job, std::string_view bytes);
  /// Notes the log's present size as the `failed_at` that the step's end will have, or forgets it.
  void mark_failure(int job, int step, bool is_set);
  void flush();

  /// Why the history of this run is incomplete; empty if it is not.
  [[nodiscard]] const std::string& failure() const { return failure_; }

 private:
  struct Log {
    Fd file;
    std::size_t size = 0;
    bool is_mid_line = false;
    /// The log's size at each step's failure, by the step's number.
    std::map<int, std::size_t> failed_at;
  };

  struct Unwritten {
    std::string path;
    std::string bytes;
  };

  /// `job` is whose log `file` is, or 0 for the journal.
  void write(const Fd& file, int job, std::string_view bytes);
  void catch_up();

  int run_ = 0;
  std::string folder_;
  Fd file_;
  std::string pending_;
  std::map<int, Log> logs_;
  std::string failure_;
  /// In the order of writing. If it is empty after a failure, nothing more is written.
  std::deque<Unwritten> backlog_;
  std::size_t backlog_size_ = 0;
};

[[nodiscard]] std::string log_path(const std::string& run_folder, int job);

/// Returns whether the run's coordinator is still alive.
[[nodiscard]] bool is_being_written(const std::string& run_folder);

/// Reads a journal, which may still grow. Methods throw `Error` for damage and for a newer format.
class JournalReader {
 public:
  explicit JournalReader(const std::string& run_folder);

  /// Returns nothing if there is no further whole record yet, so a torn last record is ignored.
  [[nodiscard]] std::optional<Record> next();

 private:
  std::string path_;
  Fd file_;
  std::string bytes_;
  std::size_t consumed_ = 0;
  std::size_t line_ = 0;
};

}  // namespace heddle::history
