#include "storage/entry_directory.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>

#include "storage/destination.h"
#include "storage/file_io.h"
#include "support/base/digest.h"
#include "support/os/files.h"
#include "workflow/expr/json.h"

namespace heddle::storage {
namespace {

constexpr std::string_view kRecord = ".json";
constexpr std::string_view kData = ".data";
constexpr std::string_view kDraft = ".draft";

std::string stem_of(const std::string& file) {
  return file.substr(0, file.rfind('.'));
}

Fd create(const std::string& path, int flags) {
  Fd file(::open(path.c_str(), flags | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR));
  if (const int code = errno; !file) throw_write_error(cat("cannot create ", path), code);
  return file;
}

void link_or_copy(int data, std::size_t size, const std::string& path) {
  const auto source = cat("/proc/self/fd/", data);
  if (::linkat(AT_FDCWD, source.c_str(), AT_FDCWD, path.c_str(), AT_SYMLINK_FOLLOW) == 0) return;
  const Fd copy = create(path, O_WRONLY | O_EXCL);
  read_range(data, 0, size, sink_into(copy.get(), path));
}

}  // namespace

Fd lock_folder(const std::string& folder) {
  make_folders(folder, kPrivateFolder);
  Fd lock = create(folder + "/lock", O_RDWR);
  while (::flock(lock.get(), LOCK_EX) != 0) {
    if (const int code = errno; code != EINTR) throw_errno(cat("cannot lock ", folder), code);
  }
  return lock;
}

Fd nameless_file(const std::string& folder) {
  make_folders(folder, kPrivateFolder);
  Fd file(::open(folder.c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, S_IRUSR | S_IWUSR));
  if (file) return file;
  // NFS has no O_TMPFILE.
  const auto path = cat(folder, '/', random_token(), kDraft);
  file = create(path, O_RDWR | O_EXCL);
  ::unlink(path.c_str());
  return file;
}

Strings EntryDirectory::names() const {
  Strings names;
  for (const auto& file : list_directory(folder_)) {
    if (file.ends_with(kRecord)) names.push_back(stem_of(file));
  }
  return names;
}

std::optional<expr::Value> EntryDirectory::record(const std::string& name) const {
  const auto path = record_path(name);
  const Fd file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file && errno == ENOENT) return std::nullopt;
  if (!file) throw_errno("cannot open it");
  return expr::parse_json(read_at(file.get(), 0, std::min(size_of(file.get()), kChunkSize)),
                          expr::JsonDialect::standard);
}

Fd EntryDirectory::open(const std::string& name) const {
  const auto path = data_path(name);
  Fd file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (const int code = errno; !file && code != ENOENT) throw_errno(cat("cannot open ", path), code);
  return file;
}

std::string EntryDirectory::record_path(const std::string& name) const {
  return cat(folder_, '/', name, kRecord);
}

std::string EntryDirectory::data_path(const std::string& name) const {
  return cat(folder_, '/', name, kData);
}

void EntryDirectory::put(const std::string& name, int data, std::size_t size,
                         const expr::Value& record) const {
  make_folders(folder_, kPrivateFolder);
  remove(name);
  const auto draft = cat(folder_, '/', name, kDraft);
  try {
    link_or_copy(data, size, data_path(name));
    write_at(create(draft, O_WRONLY | O_TRUNC).get(), 0, expr::to_json(record) + '\n', draft);
    if (::rename(draft.c_str(), record_path(name).c_str()) != 0) {
      const int code = errno;
      throw_write_error(cat("cannot create ", record_path(name)), code);
    }
  } catch (const Error&) {
    sweep();
    throw;
  }
}

void EntryDirectory::remove(const std::string& name) const {
  ::unlink(record_path(name).c_str());
  ::unlink(data_path(name).c_str());
}

void EntryDirectory::sweep() const {
  const auto files = list_directory(folder_);
  for (const auto& file : files) {
    const bool orphan =
        file.ends_with(kData) && !std::ranges::binary_search(files, cat(stem_of(file), kRecord));
    if (orphan || file.ends_with(kDraft)) ::unlink(cat(folder_, '/', file).c_str());
  }
}

}  // namespace heddle::storage
