#include <archive.h>
#include <archive_entry.h>
#include <fcntl.h>
#include <sys/stat.h>

#include <array>
#include <memory>
#include <vector>

#include "job/actions/cache/cache_archive.h"
#include "storage/destination.h"
#include "support/base/units.h"

namespace heddle::actions {
namespace {

struct Attributes {
  explicit Attributes(archive_entry* entry)
      : mode(::archive_entry_perm(entry) & ~mode_t{S_ISUID | S_ISGID}),
        times{timespec{0, UTIME_NOW},
              timespec{::archive_entry_mtime(entry), ::archive_entry_mtime_nsec(entry)}} {}

  mode_t mode;
  std::array<timespec, 2> times;
};

class Unpacker {
 public:
  Unpacker(int file, const Strings& roots, const storage::Pulse& pulse)
      : roots_(roots), pulse_(pulse), destination_(roots) {
    check(::archive_read_support_format_tar(reader_.get()));
    check(::archive_read_support_filter_zstd(reader_.get()));
    check(::archive_read_open_fd(reader_.get(), file, storage::kChunkSize));
  }

  void run() {
    archive_entry* entry = nullptr;
    while (check(::archive_read_next_header(reader_.get(), &entry)) != ARCHIVE_EOF) {
      pulse_();
      create(entry);
    }
    // Set the folders' attributes last, and the deepest first: filling a folder changes its time
    // and needs write permission.
    for (; !folders_.empty(); folders_.pop_back()) {
      const auto& [path, attributes] = folders_.back();
      ::utimensat(AT_FDCWD, path.c_str(), attributes.times.data(), 0);
      ::chmod(path.c_str(), attributes.mode);
    }
  }

 private:
  void create(archive_entry* entry) {
    const auto path = path_of(::archive_entry_pathname(entry));
    const Attributes attributes(entry);
    if (const char* original = ::archive_entry_hardlink(entry)) {
      destination_.create_hard_link(path, path_of(original));
    } else if (const char* target = ::archive_entry_symlink(entry)) {
      const auto link = destination_.create_symlink(path, target);
      ::utimensat(AT_FDCWD, link.c_str(), attributes.times.data(), AT_SYMLINK_NOFOLLOW);
    } else if (::archive_entry_filetype(entry) == AE_IFDIR) {
      auto folder = destination_.create_folder(path);
      ::chmod(folder.c_str(), attributes.mode | S_IRWXU);
      folders_.emplace_back(std::move(folder), attributes);
    } else {
      const Fd file = destination_.create_file(path, S_IRUSR | S_IWUSR);
      copy_content(storage::sink_into(file.get(), path));
      ::fchmod(file.get(), attributes.mode);
      ::futimens(file.get(), attributes.times.data());
    }
  }

  void copy_content(const storage::Sink& sink) {
    while (const auto count =
               check(::archive_read_data(reader_.get(), buffer_.data(), buffer_.size()))) {
      sink({buffer_.data(), static_cast<std::size_t>(count)});
      pulse_();
    }
  }

  [[nodiscard]] std::string path_of(const char* name_or_null) const {
    const std::string_view name = name_or_null == nullptr ? "" : name_or_null;
    const auto number = name.substr(0, name.find('/'));
    const auto root = parse_unsigned(number).value_or(roots_.size());
    if (root >= roots_.size())
      throw Error(cat("the entry ", quote(name), " would lie outside the cached paths"));
    return storage::path_of_entry(roots_[root], without_prefix(name.substr(number.size()), "/"));
  }

  la_ssize_t check(la_ssize_t status) const {
    if (status >= ARCHIVE_OK) return status;
    const char* reason = ::archive_error_string(reader_.get());
    throw Error(cat("the archive is damaged", reason == nullptr ? "" : cat(": ", reason)));
  }

  const Strings& roots_;
  const storage::Pulse& pulse_;
  storage::Destination destination_;
  std::vector<std::pair<std::string, Attributes>> folders_;
  std::string buffer_ = std::string(storage::kChunkSize, '\0');
  std::unique_ptr<archive, int (*)(archive*)> reader_{::archive_read_new(), ::archive_read_free};
};

}  // namespace

void unpack_cache(int file, const Strings& roots, const storage::Pulse& pulse) {
  Unpacker(file, roots, pulse).run();
}

}  // namespace heddle::actions
