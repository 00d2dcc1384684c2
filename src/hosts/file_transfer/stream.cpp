#include "hosts/file_transfer/stream.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>

#include "protocol/codec.h"
#include "storage/destination.h"
#include "storage/file_io.h"
#include "storage/message.h"
#include "support/os/files.h"

namespace heddle::file_transfer {
namespace {

[[noreturn]] void throw_lost() {
  throw Error("the connection between the job's host and the run is lost");
}

}  // namespace

void Stream::send(const expr::Value& message) const {
  if (!storage::send_message(fd(), {message})) throw_lost();
}

expr::Value Stream::receive(std::size_t limit) const {
  if (wait_) wait_(fd());
  const auto message = storage::receive_message(fd(), limit);
  if (!message) throw_lost();
  return message->body;
}

void Stream::answer(const expr::Value& result) const {
  send(storage::answer_with([&] { return storage::Message{result}; }).body);
}

expr::Value Stream::await_answer() const {
  return storage::result_of({receive(256 * kMebibyte)}).body;
}

void Stream::send_bytes(int file, std::size_t size) const {
  storage::read_range(file, 0, size, [&](std::string_view bytes) {
    if (!write_all(fd(), bytes)) throw_lost();
  });
}

void Stream::receive_bytes(int file, std::size_t size) const {
  const auto sink = storage::sink_into(file, "a file that passes between hosts");
  std::string buffer(std::min(size, storage::kChunkSize), '\0');
  while (size > 0) {
    if (wait_) wait_(fd());
    const auto count = ::read(fd(), buffer.data(), std::min(size, buffer.size()));
    if (count < 0 && errno == EINTR) continue;
    if (count <= 0) throw_lost();
    sink({buffer.data(), static_cast<std::size_t>(count)});
    size -= static_cast<std::size_t>(count);
  }
}

void Stream::send_tree(const std::string& folder, Strings left_out) const {
  for (auto& path : left_out) path = real_path(path);
  send_entries(real_path(folder), "", left_out);
  answer({});
}

void Stream::send_entries(const std::string& root, const std::string& below,
                          const Strings& left_out) const {
  for (const auto& name : list_directory(cat(root, '/', below))) {
    const auto relative = below + name;
    const auto path = cat(root, '/', relative);
    struct stat status{};
    if (name == ".git" || has(left_out, path) || ::lstat(path.c_str(), &status) != 0) continue;
    if (S_ISLNK(status.st_mode)) {
      answer(
          expr::Object{{"path", relative}, {"link", std::filesystem::read_symlink(path).string()}});
    } else if (S_ISDIR(status.st_mode)) {
      answer(expr::Object{{"path", relative}});
      send_entries(root, relative + '/', left_out);
    } else if (S_ISREG(status.st_mode)) {
      const Fd file = open_file(path, O_RDONLY);
      const auto size = storage::size_of(file.get());
      answer(expr::Object{{"path", relative}, {"mode", status.st_mode & 0777U}, {"size", size}});
      send_bytes(file.get(), size);
    }
  }
}

void Stream::receive_tree(const std::string& folder) const {
  make_directories(folder);
  storage::Destination destination({folder});
  for (auto entry = await_answer(); !entry.is_null(); entry = await_answer()) {
    const auto path = storage::path_of_entry(folder, entry["path"].string());
    if (entry["link"].is_string()) {
      destination.create_symlink(path, entry["link"].string());
    } else if (entry["size"].is_null()) {
      destination.create_folder(path);
    } else {
      const Fd file =
          destination.create_file(path, static_cast<unsigned>(entry["mode"].to_number()));
      receive_bytes(file.get(), protocol::decoded<std::size_t>(entry["size"]));
    }
  }
}

}  // namespace heddle::file_transfer
