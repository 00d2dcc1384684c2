#include "hosts/file_transfer/stream.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>

#include "storage/file_io.h"
#include "support/os/files.h"

namespace heddle::file_transfer {

Stream::Stream(Fd socket, std::size_t largest_message, Wait wait)
    : RequestSocket(socket.get(), largest_message,
                    "the connection between the job's host and the run is lost", std::move(wait)),
      socket_(std::move(socket)) {}

void Stream::send_bytes(int file, std::size_t size) const {
  storage::read_range(file, 0, size, [&](std::string_view bytes) {
    if (!write_all(fd(), bytes)) throw_lost();
  });
}

void Stream::receive_bytes(int file, std::size_t size) const {
  const auto sink = storage::sink_into(file, "a file that passes between hosts");
  std::string buffer(std::min(size, storage::kChunkSize), '\0');
  while (size > 0) {
    await_input();
    const auto count = ::read(fd(), buffer.data(), std::min(size, buffer.size()));
    if (count < 0 && errno == EINTR) continue;
    if (count <= 0) throw_lost();
    sink({buffer.data(), static_cast<std::size_t>(count)});
    size -= static_cast<std::size_t>(count);
  }
}

void Stream::send_file(const Fd& file, const std::string& path, int mode) {
  const auto size = storage::size_of(file.get());
  send(FileEntry{path, size, mode});
  send_bytes(file.get(), size);
}

void Stream::send_tree(const std::string& folder, Strings left_out) {
  for (auto& path : left_out) path = real_path(path);
  send_entries(real_path(folder), "", left_out);
}

void Stream::send_entries(const std::string& root, const std::string& below,
                          const Strings& left_out) {
  for (const auto& name : list_directory(cat(root, '/', below))) {
    const auto relative = below + name;
    const auto path = cat(root, '/', relative);
    struct stat status{};
    if (name == ".git" || has(left_out, path) || ::lstat(path.c_str(), &status) != 0) continue;
    if (S_ISLNK(status.st_mode)) {
      send(FileEntry{.path = relative, .link = std::filesystem::read_symlink(path).string()});
    } else if (S_ISDIR(status.st_mode)) {
      send(FileEntry{relative});
      send_entries(root, relative + '/', left_out);
    } else if (S_ISREG(status.st_mode)) {
      send_file(open_file(path, O_RDONLY), relative, static_cast<int>(status.st_mode & 0777U));
    }
  }
}

}  // namespace heddle::file_transfer
