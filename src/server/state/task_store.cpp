#include "server/state/task_store.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>

#include "protocol/codec.h"
#include "support/base/clock.h"
#include "support/base/digest.h"
#include "support/os/files.h"

namespace heddle::server {
namespace {

constexpr std::size_t kIdLength = 24;
constexpr std::size_t kLargestRecord = 16 * kMebibyte;
constexpr std::size_t kLargestPayload = 32 * kMebibyte;
constexpr const char* kTaskFile = "/task.json";
constexpr const char* kPayloadFile = "/payload.json";
constexpr const char* kOutcomeFile = "/outcome.json";
constexpr const char* kStopFile = "/stop.json";

std::string done_folder(const std::string& id) {
  return cat(serve_folder(), "/done/", id);
}

void sync_path(const std::string& path) {
  if (::fsync(open_file(path, O_RDONLY).get()) != 0) throw_errno(cat("cannot write ", path));
}

void move_path(const std::string& from, const std::string& to) {
  if (std::rename(from.c_str(), to.c_str()) != 0) throw_errno(cat("cannot write ", to));
}

template <typename Record>
Record read_record(const std::string& path) {
  try {
    return protocol::unpack<Record>(read_file(path, kLargestRecord));
  } catch (const Error& error) {
    throw Error(cat("cannot read ", path, ": ", error.what()));
  }
}

Task read_task_in(const std::string& folder) {
  auto task = read_record<Task>(folder + kTaskFile);
  if (task.format > kTaskFormat)
    throw Error(cat("a newer heddle wrote ", folder, kTaskFile, "; upgrade to read it"));
  return task;
}

Outcome read_outcome_in(const std::string& folder) {
  // A power cut can leave the file empty, unless the outcome names a run.
  const auto path = folder + kOutcomeFile;
  return !exists(path) || read_file(path, kLargestRecord).empty() ? Outcome()
                                                                  : read_record<Outcome>(path);
}

std::string approval_path(const Task& task) {
  return cat(serve_folder(), "/approvals/",
             task_id(task.repository, cat(task.pull_request, ' ', task.commit)));
}

// A run clears only the errors of events that would have run the same workflows.
std::string errors_of_commit_path(const Task& task, const std::string& commit) {
  return cat(serve_folder(), "/errors/",
             task_id(task.repository,
                     cat(commit, ' ', name_of(task.event), ' ', task.ref, ' ', task.workflow, ' ',
                         task.has_default_action() ? "" : task.action)));
}

}  // namespace

std::string serve_folder() {
  return state_directory() + "/serve";
}

std::string folder_of_task(const std::string& id) {
  return cat(serve_folder(), "/queue/", id);
}

std::string task_id(std::string_view repository, std::string_view identity) {
  return to_hex(sha256(cat(ascii_lower(repository), '\n', identity))).substr(0, kIdLength);
}

void write_durably(const std::string& path, std::string_view bytes) {
  const auto draft = path + ".new";
  write_file(draft, bytes);
  sync_path(draft);
  move_path(draft, path);
  sync_path(parent_path(path));
}

bool accept_task(const Task& task, std::string_view payload) {
  // The folders are checked in the order in which a task moves through them.
  const auto folder = folder_of_task(task.id);
  if (exists(folder) || exists(done_folder(task.id))) return false;
  const auto draft = folder_of_task('.' + task.id);
  try {
    make_directories(draft, kPrivateFolder);
    write_file(draft + kPayloadFile, payload);
    write_file(draft + kTaskFile, protocol::pack(task));
    for (const char* part : {kPayloadFile, kTaskFile, ""}) sync_path(draft + part);
    move_path(draft, folder);
  } catch (const Error&) {
    remove_tree(draft);
    throw;
  }
  sync_path(parent_path(folder));
  return true;
}

void retire_task(const std::string& id, const Outcome& outcome) {
  if (protocol::pack(read_outcome(id)) != protocol::pack(outcome)) write_outcome(id, outcome);
  const auto done = done_folder(id);
  make_directories(parent_path(done), kPrivateFolder);
  move_path(folder_of_task(id), done);
  for (const auto& name : list_directory(done)) {
    const auto part = '/' + name;
    if (part != kTaskFile && part != kOutcomeFile &&
        (part != kPayloadFile || outcome.verdict != Verdict::failed))
      remove_tree(done + part);
  }
}

Fd lock_task(const std::string& id) {
  Fd file = open_file(folder_of_task(id) + kTaskFile, O_RDONLY);
  return ::flock(file.get(), LOCK_EX | LOCK_NB) == 0 ? std::move(file) : Fd();
}

Outcome read_outcome(const std::string& id) {
  return read_outcome_in(folder_of_task(id));
}

void write_outcome(const std::string& id, const Outcome& outcome) {
  const auto path = folder_of_task(id) + kOutcomeFile;
  // A run's number is written durably, or the task would get a second run after a power cut.
  if (outcome.run != 0) {
    write_durably(path, protocol::pack(outcome));
    return;
  }
  write_file(path + ".new", protocol::pack(outcome));
  move_path(path + ".new", path);
}

StopRequest read_stop(const std::string& id) {
  try {
    return read_record<StopRequest>(folder_of_task(id) + kStopFile);
  } catch (const Error&) {
    return {};  // If the record is damaged, the run's journal still shows a cancellation.
  }
}

void write_stop(const std::string& id, const StopRequest& stop) {
  write_durably(folder_of_task(id) + kStopFile, protocol::pack(stop));
}

std::string probe_storage(std::size_t bytes) {
  const auto folder = folder_of_task(".probe");
  std::string fault;
  try {
    make_directories(folder, kPrivateFolder);
    write_file(folder + kPayloadFile, std::string(bytes, ' '));
  } catch (const Error& error) {
    fault = error.what();
  }
  remove_tree(folder);
  return fault;
}

std::optional<TaskRow> read_task(const std::string& id) {
  if (id.size() != kIdLength || !std::ranges::all_of(id, is_alphanumeric)) return std::nullopt;
  const bool is_open = exists(folder_of_task(id));
  const auto folder = is_open ? folder_of_task(id) : done_folder(id);
  if (!exists(folder)) return std::nullopt;
  return TaskRow{read_task_in(folder), read_outcome_in(folder),
                 is_open ? TaskState::queued : TaskState::done};
}

std::string read_payload(const std::string& id) {
  return payload_of_run(exists(folder_of_task(id)) ? folder_of_task(id) : done_folder(id));
}

std::vector<TaskRow> open_tasks(Strings& faults) {
  std::vector<TaskRow> rows;
  for (const auto& name : list_directory(folder_of_task(""))) {
    try {
      // A folder whose name starts with a dot is a draft that was never acknowledged.
      if (name.starts_with('.')) remove_tree(folder_of_task(name));
      if (auto row = read_task(name)) rows.push_back(std::move(*row));
    } catch (const Error& error) {
      faults.emplace_back(error.what());
    }
  }
  std::ranges::sort(rows, {}, [](const TaskRow& row) { return row.task.received; });
  return rows;
}

std::vector<TaskRow> latest_done_tasks(std::size_t most) {
  std::vector<std::pair<double, std::string>> times;
  for (const auto& id : list_directory(done_folder("")))
    times.emplace_back(time_written(done_folder(id)), id);
  std::ranges::sort(times, std::greater());
  times.resize(std::min(times.size(), most));
  std::vector<TaskRow> rows;
  for (const auto& [time, id] : times) {
    try {
      if (auto row = read_task(id)) rows.push_back(std::move(*row));
    } catch (const Error&) {
      continue;  // The folder's name still keeps a repeated event from running.
    }
  }
  return rows;
}

void copy_task_into_run(const std::string& id, const std::string& run_folder) {
  for (const char* part : {kTaskFile, kPayloadFile})
    copy_tree(folder_of_task(id) + part, run_folder + part);
}

std::optional<Task> task_of_run(const std::string& run_folder) {
  try {
    return read_task_in(run_folder);
  } catch (const Error&) {
    return std::nullopt;
  }
}

std::string payload_of_run(const std::string& run_folder) {
  return read_file(run_folder + kPayloadFile, kLargestPayload);
}

void record_approval(const Task& task, std::string_view by) {
  make_directories(parent_path(approval_path(task)), kPrivateFolder);
  write_durably(approval_path(task), expr::to_json(expr::Object{{"format", kTaskFormat},
                                                                {"repository", task.repository},
                                                                {"pull_request", task.pull_request},
                                                                {"commit", task.commit},
                                                                {"by", by}}));
}

bool is_approved(const Task& task) {
  return exists(approval_path(task));
}

void note_errors(const Task& task, const Outcome& outcome) {
  if (outcome.invalid.empty() && !outcome.has_error()) return;
  const auto commit = commit_of(task, outcome);
  auto errors = noted_errors(task, commit);
  if (outcome.has_error() && !has(errors, "")) errors.emplace_back();
  for (const auto& [file, fault] : outcome.invalid) {
    if (!has(errors, file)) errors.push_back(file);
  }
  const auto path = errors_of_commit_path(task, commit);
  make_directories(parent_path(path), kPrivateFolder);
  write_durably(path, protocol::pack(errors));
}

Strings noted_errors(const Task& task, const std::string& commit) {
  const auto path = errors_of_commit_path(task, commit);
  return exists(path) ? read_record<Strings>(path) : Strings();
}

void forget_old_tasks(double seconds) {
  for (const auto& folder : {done_folder(""), serve_folder() + "/approvals/",
                             serve_folder() + "/heads/", serve_folder() + "/errors/"}) {
    for (const auto& name : list_directory(folder)) {
      if (wall_time() - time_written(folder + name) > seconds) remove_tree(folder + name);
    }
  }
}

}  // namespace heddle::server
