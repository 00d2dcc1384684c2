#include "gpu/lease/shared_folder.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "support/base/clock.h"
#include "support/base/error.h"
#include "support/os/files.h"

namespace heddle::lease {
namespace {

/// Opens the folder. `path` may be a symbolic link only if root or this user owns the link.
Fd open_folder(const std::string& path) {
  constexpr int kFlags = O_RDONLY | O_DIRECTORY | O_CLOEXEC;
  struct stat link{};
  const bool trusted = ::lstat(path.c_str(), &link) == 0 && S_ISLNK(link.st_mode) &&
                       (link.st_uid == 0 || link.st_uid == ::geteuid());
  return Fd(::open(path.c_str(), trusted ? kFlags : kFlags | O_NOFOLLOW));
}

}  // namespace

SharedFolder SharedFolder::make(const std::string& path, unsigned mode) {
  Fd fd = open_folder(path);
  if (!fd && errno == ENOENT) {
    // Clear the umask instead of calling chmod later, so that another user never finds the folder
    // with a narrower mode.
    const auto mask = ::umask(0);
    try {
      make_directories(parent_path(path), mode == kOpenToAll ? 0755 : mode);
      make_directories(path, mode);
    } catch (const Error&) {
      ::umask(mask);
      throw;
    }
    ::umask(mask);
    fd = open_folder(path);
  }
  if (const int code = errno; !fd) {
    if (is_symlink(path)) throw Error(cat(path, " is a link that is broken or another user's"));
    throw_errno(cat("cannot open ", path), code);
  }
  return {path, std::move(fd)};
}

std::optional<SharedFolder> SharedFolder::find(const std::string& path) {
  Fd fd = open_folder(path);
  return fd ? std::optional(SharedFolder(path, std::move(fd))) : std::nullopt;
}

bool SharedFolder::is_writable() const {
  return ::faccessat(fd(), ".", W_OK | X_OK, 0) == 0;
}

bool SharedFolder::was_replaced() const {
  struct stat mine{};
  struct stat there{};
  return ::fstat(fd(), &mine) != 0 || ::stat(path_.c_str(), &there) != 0 ||
         mine.st_dev != there.st_dev || mine.st_ino != there.st_ino;
}

Strings SharedFolder::names(std::string_view prefix) const {
  const Fd from_the_start(::openat(fd(), ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  auto found = from_the_start ? names_in(from_the_start.get()) : Strings();
  std::erase_if(found, [&](const std::string& name) { return !name.starts_with(prefix); });
  std::ranges::sort(found);
  return found;
}

std::optional<SharedFolder::Entry> SharedFolder::read(const std::string& name) const {
  constexpr off_t kLargest = off_t{128} * 1024;
  struct stat status{};
  // A hard link would let someone pass off another of this user's files as a record.
  const auto is_plain = [&] { return S_ISREG(status.st_mode) && status.st_nlink == 1; };
  if (::fstatat(fd(), name.c_str(), &status, AT_SYMLINK_NOFOLLOW) != 0 || !is_plain())
    return std::nullopt;
  const Fd file(::openat(fd(), name.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
  if (file ? ::fstat(file.get(), &status) != 0 || !is_plain() : errno == ENOENT)
    return std::nullopt;
  return Entry{std::string(file && status.st_size <= kLargest ? read_some(file.get()) : ""),
               status.st_uid, wall_time() - static_cast<double>(status.st_mtime)};
}

Fd SharedFolder::create(const std::string& name) const {
  Fd file(::openat(fd(), name.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_NOFOLLOW | O_CLOEXEC, 0644));
  if (!file || ::fchmod(file.get(), 0644) != 0) {
    const int code = errno;
    throw_errno(cat("cannot write to ", path_), code);
  }
  return file;
}

bool SharedFolder::remove(const std::string& name) const {
  return ::unlinkat(fd(), name.c_str(), 0) == 0;
}

}  // namespace heddle::lease
