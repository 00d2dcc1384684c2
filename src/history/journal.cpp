#include "history/journal.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "protocol/codec.h"
#include "support/base/clock.h"
#include "support/os/files.h"

namespace heddle::history {
namespace {

std::string journal_path(const std::string& run_folder) {
  return run_folder + "/journal.jsonl";
}

constexpr std::size_t kLargestBacklog = 16 * kMebibyte;

Fd open_for_appending(const std::string& path) {
  return Fd(::open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666));
}

/// Returns how many bytes were written. If that is not all, `errno` says why.
std::size_t write_what_fits(const Fd& file, std::string_view bytes) {
  std::size_t written = 0;
  while (written < bytes.size()) {
    const auto count = ::write(file.get(), bytes.data() + written, bytes.size() - written);
    if (count < 0 && errno != EINTR) break;
    if (count > 0) written += static_cast<std::size_t>(count);
  }
  return written;
}

Fd open_counter(const std::string& runs_folder) {
  try {
    make_directories(runs_folder, kPrivateFolder);
    return open_file(runs_folder + "/latest", O_RDWR | O_CREAT);
  } catch (const Error& error) {
    throw Error(cat(error.what(), "; make it writable, or set XDG_STATE_HOME to another folder"));
  }
}

/// A hint that saves trying every number. It may lag behind, or be missing.
int read_latest(const Fd& counter) {
  const std::string text(trim(read_some(counter.get())));
  return all_digits(text) && text.size() < 10 ? std::stoi(text) : 0;
}

Record parse_record(std::string_view line) {
  const auto json = expr::parse_json(line, expr::JsonDialect::lenient);
  if (json["format"].to_number() > kJournalFormat)
    throw Error("a newer heddle wrote it; upgrade to read it");
  Record record;
  protocol::decode(json["time"], record.time);
  protocol::decode(json["job"], record.job);
  protocol::decode(json["log_size"], record.log_size);
  if (const auto& step = json["step_number"]; !step.is_null()) protocol::decode(step, record.step);
  protocol::decode(json, record.fact);
  return record;
}

}  // namespace

Journal::Journal(const std::string& runs_folder) {
  const Fd counter = open_counter(runs_folder);
  // Making the folder is what claims a number, so runs that start together cannot share one.
  for (run_ = read_latest(counter) + 1;
       ::mkdir((folder_ = cat(runs_folder, '/', run_)).c_str(), kPrivateFolder) != 0; ++run_) {
    if (const int code = errno; code != EEXIST) throw_errno(cat("cannot create ", folder_), code);
  }
  ::lseek(counter.get(), 0, SEEK_SET);
  static_cast<void>(write_all(counter.get(), cat(run_, '\n')));
  file_ = open_file(journal_path(folder_), O_WRONLY | O_CREAT | O_EXCL | O_APPEND);
  ::flock(file_.get(), LOCK_EX);
}

Record Journal::append(int job, Fact fact, int step) {
  auto& log = logs_[job];
  const bool starts_step = std::holds_alternative<protocol::StepStarted>(fact);
  // No line of the log is shared by two steps.
  if (log.is_mid_line && (starts_step || std::holds_alternative<LogSwitched>(fact)))
    append_log(job, "\n");
  auto* end = std::get_if<protocol::StepFinished>(&fact);
  if (end != nullptr) end->failed_at = log.failed_at[step];
  if (end != nullptr || starts_step) log.failed_at.erase(step);

  Record record{wall_time(), job, log.size, std::move(fact), step};
  expr::Object head{{"time", record.time}, {"job", job}, {"log_size", log.size}};
  if (step != 0) head.set("step_number", step);
  pending_ += expr::to_json(protocol::encode(record.fact, std::move(head)));
  pending_ += '\n';
  if (std::holds_alternative<JobConcluded>(record.fact)) logs_.erase(job);
  return record;
}

void Journal::append_log(int job, std::string_view bytes) {
  auto& log = logs_[job];
  if (!log.file) log.file = open_for_appending(log_path(folder_, job));
  write(log.file, job, bytes);
  log.size += bytes.size();
  log.is_mid_line = !bytes.ends_with('\n');
}

void Journal::mark_failure(int job, int step, bool is_set) {
  auto& log = logs_[job];
  log.failed_at[step] = is_set ? log.size : 0;
}

void Journal::flush() {
  catch_up();
  write(file_, 0, pending_);
  pending_.clear();
}

// Nothing overtakes what could not be written, so only the last record can be torn.
void Journal::write(const Fd& file, int job, std::string_view bytes) {
  if (bytes.empty() || (!failure_.empty() && backlog_.empty())) return;
  if (backlog_.empty()) {
    if (file) bytes.remove_prefix(write_what_fits(file, bytes));
    if (bytes.empty()) return;
    const int code = errno;
    failure_ = cat("cannot write to ", folder_, ": ", std::generic_category().message(code));
    if (code != ENOSPC && code != EDQUOT) return;
  }
  backlog_.push_back(
      {job == 0 ? journal_path(folder_) : log_path(folder_, job), std::string(bytes)});
  backlog_size_ += bytes.size();
  if (backlog_size_ > kLargestBacklog) backlog_.clear();
}

void Journal::catch_up() {
  if (backlog_.empty()) return;
  for (; !backlog_.empty(); backlog_.pop_front()) {
    auto& [path, bytes] = backlog_.front();
    const auto written = write_what_fits(open_for_appending(path), bytes);
    bytes.erase(0, written);
    backlog_size_ -= written;
    if (!bytes.empty()) return;
  }
  failure_.clear();
}

std::string log_path(const std::string& run_folder, int job) {
  return cat(run_folder, "/job-", job, ".log");
}

bool is_being_written(const std::string& run_folder) {
  const Fd file(::open(journal_path(run_folder).c_str(), O_RDONLY | O_CLOEXEC));
  return file && ::flock(file.get(), LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
}

JournalReader::JournalReader(const std::string& run_folder)
    : path_(journal_path(run_folder)), file_(open_file(path_, O_RDONLY)) {}

std::optional<Record> JournalReader::next() {
  auto end = bytes_.find('\n', consumed_);
  while (end == std::string::npos) {
    bytes_.erase(0, std::exchange(consumed_, 0));
    const auto more = read_some(file_.get());
    if (more.empty()) return std::nullopt;
    bytes_ += more;
    end = bytes_.find('\n', bytes_.size() - more.size());
  }
  const auto begin = std::exchange(consumed_, end + 1);
  ++line_;
  try {
    return parse_record(std::string_view(bytes_).substr(begin, end - begin));
  } catch (const Error& error) {
    throw Error(cat(path_, ':', line_, ": ", error.what()));
  }
}

}  // namespace heddle::history
