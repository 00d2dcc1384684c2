#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>

#include "protocol/errors.h"

// Reading and writing by position. The offset of a descriptor is left alone, because another
// process may share it.
namespace heddle::storage {

/// Throws "`what`: reason" for the error `code`, as `DiskFull` if that is the reason.
[[noreturn]] void throw_write_error(std::string_view what, int code);

/// Takes the pieces of a file in order.
using Sink = std::function<void(std::string_view)>;
/// Called often during long work, which it can stop by throwing.
using Pulse = std::function<void()>;

/// The most that is read or written at once.
constexpr std::size_t kChunkSize = std::size_t{1} << 20U;

[[nodiscard]] std::size_t size_of(int file);
/// Throws if the file ends before `count` bytes are read.
[[nodiscard]] std::string read_at(int file, std::size_t offset, std::size_t count);
void read_range(int file, std::size_t offset, std::size_t count, const Sink& sink);
/// `shown_as` names the file in an error.
void write_at(int file, std::size_t offset, std::string_view bytes, std::string_view shown_as);
/// Returns a sink that fills `file` from its start.
[[nodiscard]] Sink sink_into(int file, std::string shown_as);

/// Returns "sha256:" and the digest of the first `size` bytes, in hexadecimal.
[[nodiscard]] std::string digest_of(int file, std::size_t size, const Pulse& pulse = [] {});

}  // namespace heddle::storage
