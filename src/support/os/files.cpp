#include "support/os/files.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>

#include "support/base/error.h"
#include "support/base/unicode.h"
#include "support/os/environment.h"

namespace heddle {
namespace {

mode_t type_of(const std::string& path) {
  struct stat status{};
  return ::stat(path.c_str(), &status) == 0 ? status.st_mode & S_IFMT : 0;
}

bool remove_at(int parent, const char* name) {
  if (::unlinkat(parent, name, 0) == 0 || errno == ENOENT) return true;
  if (errno != EISDIR && errno != EPERM) return false;
  if (::unlinkat(parent, name, AT_REMOVEDIR) == 0) return true;
  constexpr int kFlags = O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC;
  Fd folder(::openat(parent, name, kFlags));
  if (!folder && errno == EACCES && ::fchmodat(parent, name, S_IRWXU, 0) == 0) {
    folder = Fd(::openat(parent, name, kFlags));
  }
  if (!folder) return false;
  ::fchmod(folder.get(), S_IRWXU);
  for (const auto& child : names_in(folder.get())) remove_at(folder.get(), child.c_str());
  return ::unlinkat(parent, name, AT_REMOVEDIR) == 0;
}

}  // namespace

std::string resolve_path(std::string_view base, std::string_view path) {
  auto resolved = (std::filesystem::path(base) / path).lexically_normal().string();
  if (resolved.size() > 1 && resolved.back() == '/') resolved.pop_back();
  return resolved;
}

std::string resolve_typed_path(std::string_view base, std::string_view path) {
  return path.starts_with("~/") ? resolve_path(get_variable("HOME"), path.substr(2))
                                : resolve_path(base, path);
}

std::string real_path(const std::string& path) {
  std::error_code failure;
  const auto resolved = std::filesystem::weakly_canonical(path, failure);
  return failure ? path : resolve_path("", resolved.string());
}

std::string parent_path(std::string_view path) {
  const auto slash = path.rfind('/');
  if (slash == std::string_view::npos) return ".";
  return std::string(path.substr(0, std::max<std::size_t>(slash, 1)));
}

std::string file_name(std::string_view path) {
  return std::string(path.substr(path.rfind('/') + 1));
}

bool is_within(std::string_view path, std::string_view folder) {
  return path.starts_with(folder) &&
         (path.size() == folder.size() || folder.ends_with('/') || path[folder.size()] == '/');
}

std::string relative_path(std::string_view path, std::string_view folder) {
  if (!is_within(path, folder)) return std::string(path);
  return path == folder ? "." : std::string(without_prefix(path.substr(folder.size()), "/"));
}

std::string current_directory() {
  return std::filesystem::current_path().string();
}

bool exists(const std::string& path) {
  return type_of(path) != 0;
}
bool is_directory(const std::string& path) {
  return type_of(path) == S_IFDIR;
}
bool is_file(const std::string& path) {
  return type_of(path) == S_IFREG;
}

bool is_symlink(const std::string& path) {
  struct stat status{};
  return ::lstat(path.c_str(), &status) == 0 && S_ISLNK(status.st_mode);
}

Strings names_in(int folder) {
  Strings names;
  DIR* stream = ::fdopendir(::fcntl(folder, F_DUPFD_CLOEXEC, 0));
  if (stream == nullptr) return names;
  while (const dirent* entry = ::readdir(stream)) {
    const std::string_view name = entry->d_name;
    if (name != "." && name != "..") names.emplace_back(name);
  }
  ::closedir(stream);
  return names;
}

Strings list_directory(const std::string& path) {
  const Fd folder(::open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  Strings names = folder ? names_in(folder.get()) : Strings();
  std::ranges::sort(names);
  return names;
}

Fd open_file(const std::string& path, int flags) {
  Fd fd(::open(path.c_str(), flags | O_CLOEXEC, 0666));
  if (!fd) throw_errno("cannot open", path);
  return fd;
}

Fd lock_file(const std::string& path) {
  Fd file = open_file(path, O_RDWR | O_CREAT);
  while (::flock(file.get(), LOCK_EX) != 0) {
    if (errno != EINTR) throw_errno("cannot lock", path);
  }
  return file;
}

std::string read_file(const std::string& path, std::size_t limit) {
  const Fd fd = open_file(path, O_RDONLY);
  std::string bytes;
  for (auto chunk = read_some(fd.get()); !chunk.empty(); chunk = read_some(fd.get())) {
    if (bytes.size() + chunk.size() > limit) {
      throw Error(cat(path, " is larger than the limit of ", limit / kMebibyte, " MiB"));
    }
    bytes += chunk;
  }
  if (errno != 0) throw_errno("cannot read", path);
  return bytes;
}

std::string read_attribute(const std::string& path) {
  const Fd fd(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  return std::string(fd ? trim(read_some(fd.get())) : "");
}

std::string read_text_file(const std::string& path, std::size_t limit) {
  try {
    return normalize_text(read_file(path, limit));
  } catch (const Error& error) {
    throw InvalidInput(error.what());
  }
}

void write_file(const std::string& path, std::string_view bytes) {
  const Fd fd = open_file(path, O_WRONLY | O_CREAT | O_TRUNC);
  if (!write_all(fd.get(), bytes)) throw_errno("cannot write", path);
}

void make_directories(const std::string& path, unsigned mode) {
  int code = ::mkdir(path.c_str(), mode) == 0 ? 0 : errno;
  if (code == ENOENT && parent_path(path) != path) {
    make_directories(parent_path(path), mode);
    code = ::mkdir(path.c_str(), mode) == 0 ? 0 : errno;
  }
  if (code != 0 && !is_directory(path)) throw_errno(cat("cannot create the folder ", path), code);
}

void copy_tree(const std::string& from, const std::string& to) {
  using Options = std::filesystem::copy_options;
  std::error_code failure;
  std::filesystem::copy(from, to, Options::recursive | Options::copy_symlinks, failure);
  if (failure) throw_errno(cat("cannot write ", to), failure.value());
}

double time_written(const std::string& path) {
  struct stat status{};
  if (::stat(path.c_str(), &status) != 0) return 0;
  return static_cast<double>(status.st_mtim.tv_sec) +
         (static_cast<double>(status.st_mtim.tv_nsec) / 1e9);
}

void remove_contents(const std::string& folder) {
  for (const auto& name : list_directory(folder)) remove_tree(cat(folder, '/', name));
}

bool remove_tree(const std::string& path) noexcept {
  try {
    return remove_at(AT_FDCWD, path.c_str());
  } catch (const std::exception&) {
    return false;
  }
}

}  // namespace heddle
