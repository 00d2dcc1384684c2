#include "gpu/lease/lock_folder.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <vector>

#include "support/base/clock.h"
#include "support/base/digest.h"
#include "support/base/error.h"
#include "support/os/environment.h"
#include "support/os/files.h"

namespace heddle::lease {
namespace {

constexpr std::int64_t kRangeSize = std::int64_t{1} << 24U;

/// Computes FNV-1a. The hash is part of the folder's format, so every build must give the same
/// number.
std::uint64_t hash(std::string_view name) {
  std::uint64_t value = 0xcbf29ce484222325;
  for (const char byte : name) value = (value ^ static_cast<unsigned char>(byte)) * 0x100000001b3;
  return value;
}

std::int64_t range_of(std::string_view name) {
  const auto value = hash(name);
  constexpr std::uint64_t kRanges = std::uint64_t{1} << 38U;
  return static_cast<std::int64_t>((value ^ (value >> 38U)) % kRanges) * kRangeSize;
}

struct flock bytes(int type, std::int64_t start, std::int64_t size) {
  struct flock lock{};
  lock.l_type = static_cast<short>(type);
  lock.l_whence = SEEK_SET;
  lock.l_start = start;
  lock.l_len = size;
  return lock;
}

[[noreturn]] void cannot_lock(const std::string& path) {
  const int code = errno;
  throw_errno(cat("cannot lock ", path), code);
}

}  // namespace

std::string lock_folder_path() {
  const auto given = get_variable("HEDDLE_LOCK_DIR");
  return given.empty() ? "/run/lock/heddle" : resolve_path(current_directory(), given);
}

std::string lock_folder_remedy() {
  return cat("run \"sudo install -d -m 1777 ", shell_quote(printable(lock_folder_path())),
             "\", or give every user the same HEDDLE_LOCK_DIR");
}

std::string lock_folder_fault() {
  try {
    const LockFolder folder;
    static_cast<void>(folder.holders(""));
    return folder.files().is_writable() ? "" : cat("cannot write to ", folder.files().path());
  } catch (const Error& error) {
    return error.what();
  }
}

LockFolder::Guard::Guard(const LockFolder& folder) {
  const Instant give_up_at = now() + 0.25;
  for (useconds_t pause = 50; ::flock(folder.files_.fd(), LOCK_EX | LOCK_NB) != 0;
       pause = std::min<useconds_t>(pause * 2, 2000)) {
    if (errno != EWOULDBLOCK) cannot_lock(folder.files_.path());
    if (now() >= give_up_at) return;
    ::usleep(pause);
  }
  fd_ = folder.files_.fd();
}

LockFolder::Guard::~Guard() {
  if (fd_ >= 0) ::flock(fd_, LOCK_UN);
}

LockFolder::LockFolder(const std::string& path)
    : files_(SharedFolder::make(path, kOpenToAll)),
      own_byte_(std::stol(random_token().substr(0, 6), nullptr, 16)) {}

void LockFolder::reopen() {
  stop_listening();
  files_ = SharedFolder::make(files_.path(), kOpenToAll);
}

// A folder can be opened only for reading, so all locks are read locks. `holders` finds them by
// asking whether a write lock could be taken.
void LockFolder::hold(std::string_view name) const {
  auto lock = bytes(F_RDLCK, range_of(name) + own_byte_, 1);
  if (::fcntl(files_.fd(), F_OFD_SETLK, &lock) != 0) cannot_lock(files_.path());
}

void LockFolder::drop(std::string_view name) const noexcept {
  auto lock = bytes(F_UNLCK, range_of(name), kRangeSize);
  ::fcntl(files_.fd(), F_OFD_SETLK, &lock);
}

std::size_t LockFolder::holders(std::string_view name) const {
  std::size_t count = 0;
  std::vector<std::pair<std::int64_t, std::int64_t>> unsearched = {
      {range_of(name), range_of(name) + kRangeSize}};
  while (!unsearched.empty()) {
    const auto [begin, end] = unsearched.back();
    unsearched.pop_back();
    if (begin >= end) continue;
    auto lock = bytes(F_WRLCK, begin, end - begin);
    if (::fcntl(files_.fd(), F_OFD_GETLK, &lock) != 0) cannot_lock(files_.path());
    if (lock.l_type == F_UNLCK) continue;
    ++count;
    unsearched.emplace_back(begin, lock.l_start);
    if (lock.l_len > 0 && lock.l_len < end - lock.l_start)
      unsearched.emplace_back(lock.l_start + lock.l_len, end);
  }
  return count;
}

void LockFolder::notify() const noexcept {
  ::futimens(files_.fd(), nullptr);
}

bool LockFolder::listen() {
  if (watch_ >= 0) return false;
  if (!inotify_) inotify_ = Fd(::inotify_init1(IN_CLOEXEC | IN_NONBLOCK));
  watch_ = ::inotify_add_watch(inotify_.get(), files_.path().c_str(), IN_ATTRIB);
  return watch_ >= 0;
}

void LockFolder::stop_listening() {
  if (watch_ >= 0) ::inotify_rm_watch(inotify_.get(), std::exchange(watch_, -1));
}

void LockFolder::close_notifications() {
  stop_listening();
  inotify_.close();
}

bool LockFolder::drain_notifications() const {
  return inotify_ && is_readable(inotify_.get()) && !read_some(inotify_.get()).empty();
}

}  // namespace heddle::lease
