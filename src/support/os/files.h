#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "support/base/text.h"
#include "support/os/fd.h"

namespace heddle {

constexpr std::size_t kMebibyte = std::size_t{1} << 20U;

/// Returns `path` if it is absolute, otherwise `base/path`, without `.`, `..` and doubled slashes.
[[nodiscard]] std::string resolve_path(std::string_view base, std::string_view path);
/// Like `resolve_path`, for a path that a user typed, in which `~/` stands for the home folder.
[[nodiscard]] std::string resolve_typed_path(std::string_view base, std::string_view path);
/// Returns `path` with symbolic links resolved, as far as the path exists.
[[nodiscard]] std::string real_path(const std::string& path);
[[nodiscard]] std::string parent_path(std::string_view path);
[[nodiscard]] std::string file_name(std::string_view path);
/// Returns whether `path` is `folder` or lies under it. Compares text only.
[[nodiscard]] bool is_within(std::string_view path, std::string_view folder);
/// Returns `path` relative to `folder` if it lies under it, otherwise unchanged.
[[nodiscard]] std::string relative_path(std::string_view path, std::string_view folder);
[[nodiscard]] std::string current_directory();

[[nodiscard]] bool exists(const std::string& path);
[[nodiscard]] bool is_directory(const std::string& path);
[[nodiscard]] bool is_file(const std::string& path);
[[nodiscard]] bool is_symlink(const std::string& path);
/// Returns the names of a folder's entries in byte order, or none if the folder cannot be read.
[[nodiscard]] Strings list_directory(const std::string& path);
/// Returns the names in a folder that has just been opened, in no order.
[[nodiscard]] Strings names_in(int folder);

/// Opens with `O_CLOEXEC`, or throws naming the path.
[[nodiscard]] Fd open_file(const std::string& path, int flags);
/// Waits for an exclusive lock on a file, which it creates if needed. Closing the result unlocks.
[[nodiscard]] Fd lock_file(const std::string& path);
/// Throws if the file cannot be read or holds more than `limit` bytes.
[[nodiscard]] std::string read_file(const std::string& path, std::size_t limit);
/// Returns a small file, as in /proc or /sys, trimmed; or an empty string if it cannot be read.
[[nodiscard]] std::string read_attribute(const std::string& path);
/// Reads a file that a person wrote, as UTF-8 with LF line ends. Throws `InvalidInput`.
[[nodiscard]] std::string read_text_file(const std::string& path, std::size_t limit);
void write_file(const std::string& path, std::string_view bytes);

/// The mode for folders that hold logs or copies of the user's files.
constexpr unsigned kPrivateFolder = 0700;
void make_directories(const std::string& path, unsigned mode = 0777);
/// Copies a file, link or folder to where nothing is yet, and follows no link.
void copy_tree(const std::string& from, const std::string& to);
/// Returns a file's modification time in seconds since 1970, or 0 if the file does not exist.
[[nodiscard]] double time_written(const std::string& path);
/// Removes a file or folder, read-only parts too, and follows no link. Returns whether it is gone.
bool remove_tree(const std::string& path) noexcept;
/// Calls `remove_tree` for each entry of `folder`. The folder itself stays.
void remove_contents(const std::string& folder);

}  // namespace heddle
