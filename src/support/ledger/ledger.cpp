#include "support/ledger/ledger.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>

#include "protocol/codec.h"
#include "support/base/clock.h"
#include "support/base/digest.h"
#include "support/os/files.h"
#include "support/os/process_tree.h"

namespace heddle::ledger {
namespace {

constexpr double kWindingUpSeconds = 60;

bool try_lock(const Fd& file) {
  struct flock whole{F_WRLCK, SEEK_SET};
  return ::fcntl(file.get(), F_OFD_SETLK, &whole) == 0;
}

bool is_locked(const Fd& file) {
  struct flock whole{F_WRLCK, SEEK_SET};
  return ::fcntl(file.get(), F_OFD_GETLK, &whole) == 0 && whole.l_type != F_UNLCK;
}

Record read_record(const Fd& file, std::string name) {
  Record record;
  ::lseek(file.get(), 0, SEEK_SET);
  std::string text;
  for (auto chunk = read_some(file.get()); !chunk.empty(); chunk = read_some(file.get()))
    text += chunk;
  try {
    record = protocol::unpack<Record>(first_line(text));
    if (record.format > kFormat) record.damage = "a newer heddle wrote it";
  } catch (const Error& error) {
    record.damage = cat("it is damaged: ", error.what());
  }
  record.name = std::move(name);
  record.notes = words(std::string_view(text).substr(first_line(text).size()), "\n");
  return record;
}

}  // namespace

std::vector<Record> list(const std::string& folder) {
  std::vector<Record> records;
  for (const auto& name : list_directory(folder)) {
    if (name.starts_with('.')) continue;
    const Fd file(::open(cat(folder, '/', name).c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
    if (!file) continue;
    const bool held = is_locked(file);
    records.emplace_back(read_record(file, name)).held = held;
  }
  return records;
}

void add_note(const std::string& folder, const std::string& name, std::string_view note) {
  const Fd file(::open(cat(folder, '/', name).c_str(), O_WRONLY | O_APPEND | O_CLOEXEC));
  if (file) static_cast<void>(write_all(file.get(), printable(note) + '\n'));
}

protocol::Owner this_process() {
  return {::getpid(), inspect_process(::getpid()).value_or(ProcessInfo()).start_time};
}

bool is_alive(const protocol::Owner& owner) {
  const auto process = inspect_process(owner.pid);
  return process && !process->zombie && process->start_time == owner.start_time;
}

// It gets its name last, so nobody sees it unlocked or half written.
Entry::Entry(const std::string& folder, Record record, bool durable)
    : path_(cat(folder, '/', record.name)) {
  make_directories(folder, kPrivateFolder);
  record.since = wall_time();
  const auto draft = cat(folder, "/.", random_token());
  file_ = open_file(draft, O_RDWR | O_CREAT | O_EXCL);
  if (!try_lock(file_) || !write_all(file_.get(), protocol::pack(record) + '\n') ||
      (durable && ::fsync(file_.get()) != 0) || std::rename(draft.c_str(), path_.c_str()) != 0) {
    const int code = errno;
    ::unlink(draft.c_str());
    throw_errno(cat("cannot write ", path_), code);
  }
  if (durable) ::fsync(open_file(folder, O_RDONLY | O_DIRECTORY).get());
}

std::optional<Entry> Entry::take_over(const std::string& folder, const std::string& name,
                                      double wait_hooks) {
  auto path = cat(folder, '/', name);
  Fd file(::open(path.c_str(), O_RDWR | O_CLOEXEC));
  for (const Instant deadline = now() + wait_hooks; file && !try_lock(file);
       ::poll(nullptr, 0, 10)) {
    if (now() >= deadline) return std::nullopt;
  }
  if (!file || !exists(path)) return std::nullopt;
  return Entry(std::move(path), std::move(file));
}

Record Entry::read() const {
  return read_record(file_, file_name(path_));
}

void Entry::settle() {
  if (file_) ::unlink(path_.c_str());
  file_.close();
}

std::vector<Entry> take_abandoned(const std::string& folder, bool wait, Strings& unfinished) {
  std::vector<Entry> entries;
  const Instant deadline = wait ? now() + kWindingUpSeconds : 0;
  for (const auto& record : list(folder)) {
    if (record.held && (!wait || is_alive(record.owner))) continue;
    if (auto entry = Entry::take_over(folder, record.name, deadline - now())) {
      entries.push_back(std::move(*entry));
    } else if (wait && exists(cat(folder, '/', record.name))) {
      unfinished.push_back(record.name);
    }
  }
  return entries;
}

}  // namespace heddle::ledger
