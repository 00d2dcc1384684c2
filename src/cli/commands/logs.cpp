#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <limits>
#include <map>

#include "cli/commands/commands.h"
#include "cli/options/shared_flags.h"
#include "history/journal.h"
#include "output/terminal/console.h"
#include "run/setup/exit_code.h"
#include "support/base/error.h"
#include "support/os/files.h"

namespace heddle::cli {
namespace {

constexpr std::size_t kWhole = std::numeric_limits<std::size_t>::max();
constexpr int kPollMilliseconds = 50;

/// Shows a run's records and logs in the order in which the run did.
class LogReplay {
 public:
  LogReplay(std::string folder, const history::RunView& view)
      : folder_(std::move(folder)), view_(view), console_(STDOUT_FILENO, view, false) {}

  void show(const history::Record& record) {
    if (record.job != 0) show_log(record.job, record.log_size);
    if (std::holds_alternative<history::JobKept>(record.fact)) show_kept_log(record.job);
    console_.show(record);
  }

  /// Up to that size, or to its end.
  void show_log(int job, std::size_t size) {
    copy(history::log_path(folder_, job), job, shown_[job], size);
  }

  [[nodiscard]] output::Console& console() { return console_; }

 private:
  void show_kept_log(int job) {
    const auto kept = view_.jobs.at(job).kept.value_or(history::JobKept());
    std::size_t offset = 0;
    copy(history::log_path(cat(parent_path(folder_), '/', kept.run), kept.job), job, offset,
         kWhole);
  }

  void copy(const std::string& path, int job, std::size_t& offset, std::size_t end) {
    if (offset >= end) return;
    const Fd file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
    while (offset < end && !console_.closed()) {
      const auto count = ::pread(file.get(), buffer_.data(), std::min(buffer_.size(), end - offset),
                                 static_cast<off_t>(offset));
      if (count <= 0) return;
      std::string_view bytes(buffer_.data(), static_cast<std::size_t>(count));
      // A mark at the start of a line has to come in one piece.
      if (const auto last = bytes.rfind('\n'); last != std::string_view::npos)
        bytes = bytes.substr(0, last + 1);
      console_.show_log(job, bytes);
      offset += bytes.size();
    }
  }

  std::string folder_;
  const history::RunView& view_;
  output::Console console_;
  std::map<int, std::size_t> shown_;
  std::string buffer_ = std::string(kMebibyte / 4, '\0');
};

struct JobFilter {
  /// A job's name or id, or an empty string for all jobs.
  std::string job;
  bool failed_only = false;
};

std::vector<int> wanted_jobs(const history::RunView& view, const JobFilter& filter) {
  auto jobs = history::find_jobs(view, filter.job);
  std::erase_if(jobs, [&](int job) {
    const auto status = view.jobs.at(job).status();
    return filter.failed_only && !has_failed(status) && status != history::Status::lost;
  });
  return jobs;
}

void show_job_by_job(const std::string& folder, const history::RunView& view,
                     const JobFilter& filter) {
  const auto jobs = wanted_jobs(view, filter);
  std::map<int, std::vector<history::Record>> records;
  history::JournalReader journal(folder);
  while (auto record = journal.next()) records[record->job].push_back(std::move(*record));
  LogReplay replay(folder, view);
  if (filter.job.empty() && !filter.failed_only) {
    for (const auto& record : records[0]) replay.show(record);
  }
  for (const int job : jobs) {
    for (const auto& record : records[job]) replay.show(record);
    replay.show_log(job, kWhole);
  }
  replay.console().write(jobs.empty() && filter.failed_only ? "No job has failed.\n" : "");
  replay.console().flush();
}

/// A job can be named before the run has come to it.
bool is_wanted(const history::RunView& view, int job, const std::string& typed) {
  if (typed.empty() || job == 0) return typed.empty();
  const auto& row = view.jobs.at(job);
  return has_ignoring_case({row.title, row.added.name, row.added.id, cat(job)}, typed);
}

void follow_logs(const std::string& folder, const JobFilter& filter) {
  history::RunView view;
  LogReplay replay(folder, view);
  history::JournalReader journal(folder);
  // Logs are written before the records that precede them, so they are shown one round late.
  std::map<int, std::size_t> sizes;
  for (bool is_alive = true; is_alive && !replay.console().closed();) {
    is_alive = history::is_being_written(folder);
    while (const auto record = journal.next()) {
      view.apply(*record);
      if (is_wanted(view, record->job, filter.job)) replay.show(*record);
    }
    for (const auto& [number, job] : view.jobs) {
      if (job.concluded || job.host.empty() || !is_wanted(view, number, filter.job)) continue;
      replay.show_log(number, is_alive ? sizes[number] : kWhole);
      const Fd log(::open(history::log_path(folder, number).c_str(), O_RDONLY | O_CLOEXEC));
      sizes[number] = static_cast<std::size_t>(std::max<off_t>(::lseek(log.get(), 0, SEEK_END), 0));
    }
    replay.console().flush();
    if (is_alive) wait_for_input({}, kPollMilliseconds);
  }
  replay.console().write("");
  replay.console().flush();
  if (!replay.console().closed()) static_cast<void>(wanted_jobs(view, filter));
}

}  // namespace

int logs_command(Strings arguments) {
  Options options("logs", "Prints the output of a run's jobs.",
                  {"--failed", "12 'test (sm_90)'", "--follow"});
  run::RunChoice which;
  JobFilter filter;
  bool follow = false;
  add_run_choice(options, which);
  options.positional("[JOB]", filter.job, "A job's name or id (all)");
  options.flag("-f,--follow", follow, "Go on until the run ends");
  options.flag("--failed", filter.failed_only, "Only the jobs that failed");
  options.parse(std::move(arguments));

  if (follow && filter.failed_only) throw InvalidInput("choose one of --follow and --failed");
  run::take_job_for_run(which, filter.job);
  const auto past = run::past_runs_in(which.directory);
  const int number = past.find(which.run);
  if (follow) {
    follow_logs(past.folder_of(number), filter);
  } else {
    show_job_by_job(past.folder_of(number), past.load(number), filter);
  }
  return run::kExitSuccess;
}

}  // namespace heddle::cli
