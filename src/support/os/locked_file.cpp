#include "support/os/locked_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>

#include "support/base/clock.h"
#include "support/base/digest.h"
#include "support/base/error.h"
#include "support/os/files.h"

namespace heddle {
namespace {

bool try_lock_whole(const Fd& file) {
  struct flock whole{F_WRLCK, SEEK_SET};
  return ::fcntl(file.get(), F_OFD_SETLK, &whole) == 0;
}

bool has_lock_holder(const Fd& file) {
  struct flock whole{F_WRLCK, SEEK_SET};
  return ::fcntl(file.get(), F_OFD_GETLK, &whole) == 0 && whole.l_type != F_UNLCK;
}

}  // namespace

LockedFile::LockedFile(std::string path, std::string_view content, bool durable)
    : path_(std::move(path)) {
  const auto folder = parent_path(path_);
  make_directories(folder, kPrivateFolder);
  const auto draft = cat(folder, "/.", random_token());
  file_ = open_file(draft, O_RDWR | O_CREAT | O_EXCL);
  if (!try_lock_whole(file_) || !write_all(file_.get(), content) ||
      (durable && ::fsync(file_.get()) != 0) || std::rename(draft.c_str(), path_.c_str()) != 0) {
    const int code = errno;
    ::unlink(draft.c_str());
    throw_errno(cat("cannot write ", path_), code);
  }
  if (durable) ::fsync(open_file(folder, O_RDONLY | O_DIRECTORY).get());
}

std::optional<LockedFile> LockedFile::take_over(std::string path, double seconds) {
  Fd file(::open(path.c_str(), O_RDWR | O_CLOEXEC));
  for (const Instant deadline = now() + seconds; file && !try_lock_whole(file);
       wait_for_input({}, 10)) {
    if (now() >= deadline) return std::nullopt;
  }
  if (!file || !exists(path)) return std::nullopt;
  return LockedFile(std::move(path), std::move(file));
}

void LockedFile::overwrite(std::string_view content) const {
  if (::lseek(file_.get(), 0, SEEK_SET) != 0 || !write_all(file_.get(), content) ||
      ::ftruncate(file_.get(), static_cast<off_t>(content.size())) != 0)
    throw_errno("cannot write", path_);
}

void LockedFile::remove() {
  if (file_) ::unlink(path_.c_str());
  file_.close();
}

std::vector<ListedFile> list_locked_files(const std::string& folder) {
  std::vector<ListedFile> files;
  for (const auto& name : list_directory(folder)) {
    if (name.starts_with('.')) continue;
    const Fd file(::open(cat(folder, '/', name).c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
    if (!file) continue;
    const bool is_locked = has_lock_holder(file);
    files.push_back({name, read_from_start(file.get()), is_locked});
  }
  return files;
}

void append_line(const std::string& path, std::string_view line) {
  const Fd file(::open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC));
  if (file) static_cast<void>(write_all(file.get(), printable(line) + '\n'));
}

}  // namespace heddle
