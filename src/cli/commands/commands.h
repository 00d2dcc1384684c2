#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "run/setup/run_choice.h"

// The commands that look at past runs. Each returns its exit code, or throws `InvalidInput`.
namespace heddle::cli {

struct RunsRequest {
  std::string directory;
  /// 0 for all.
  std::size_t limit = 20;
  /// What is empty does not count.
  std::string branch;
  std::string event;
  std::string conclusion;
  bool json = false;
};
int list_runs(const RunsRequest& request);

int show_run(const run::RunChoice& which, bool json);

struct LogsRequest {
  run::RunChoice which;
  /// Empty for all.
  std::string job;
  bool follow = false;
  bool failed_only = false;
};
int show_logs(LogsRequest request);

struct ReportRequest {
  run::RunChoice which;
  /// Empty to go by the name of the `output`.
  std::string format;
  std::string output;
  /// heddle's.
  std::string_view version;
};
int write_report(const ReportRequest& request);

struct ArtifactRequest {
  run::RunChoice which;
  /// Where to write the files; empty to list only.
  std::string output;
  bool json = false;
};
int list_artifacts(const ArtifactRequest& request);

struct CompareRequest {
  std::string directory;
  /// Each is a result file, a folder of those, or the number of a run.
  std::string before;
  std::string after;
  bool fail_on_missing = false;
  bool json = false;
};
int compare_benchmarks(const CompareRequest& request);

struct GarbageRequest {
  std::string directory;
  double older_than = 0;
  std::size_t keep = 0;
  /// Of each repository's runs together; 0 for any size.
  std::size_t max_size = 0;
  bool runs_only = false;
  bool all_repositories = false;
  bool dry_run = false;
  std::string config_file;
};
int collect_garbage(const GarbageRequest& request);

}  // namespace heddle::cli
