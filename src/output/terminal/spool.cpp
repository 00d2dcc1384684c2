#include "output/terminal/spool.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

#include "storage/entry_directory.h"
#include "support/base/error.h"
#include "support/os/files.h"
#include "support/os/machine.h"

namespace heddle::output {
namespace {

constexpr std::size_t kMostInMemory = kMebibyte;
/// Jobs and journals need the rest of the disk.
constexpr std::size_t kLeastFreeDisk = 256 * kMebibyte;
constexpr std::size_t kMostOnDisk = 8192 * kMebibyte;

}  // namespace

bool Spool::push(std::string_view bytes) {
  if (!empty() && (begin_ < end_ || memory_.size() + bytes.size() > kMostInMemory))
    return append_to_file(bytes);
  memory_ += bytes;
  return true;
}

bool Spool::append_to_file(std::string_view bytes) {
  if (end_ - begin_ > kMostOnDisk) return false;
  try {
    if (!file_) file_ = storage::nameless_file(folder_);
  } catch (const Error&) {
    return false;
  }
  if (const auto disk = disk_capacity(folder_); disk && disk->available < kLeastFreeDisk)
    return false;
  if (::pwrite(file_.get(), bytes.data(), bytes.size(), static_cast<off_t>(end_)) !=
      static_cast<ssize_t>(bytes.size()))
    return false;
  end_ += bytes.size();
  return true;
}

std::string Spool::pop() {
  if (!memory_.empty()) return std::exchange(memory_, {});
  std::string bytes(std::min(end_ - begin_, kMostInMemory), '\0');
  const auto at = static_cast<off_t>(std::exchange(begin_, begin_ + bytes.size()));
  const auto size = static_cast<off_t>(bytes.size());
  if (::pread(file_.get(), bytes.data(), bytes.size(), at) != size)
    throw_errno("cannot read the output that was kept");
  // A reader that never quite catches up must not make the file grow for ever.
  ::fallocate(file_.get(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, at + size);
  if (begin_ == end_) begin_ = end_ = 0;
  return bytes;
}

}  // namespace heddle::output
