#pragma once

#include <ctime>
#include <functional>
#include <memory>
#include <string>

#include "storage/file_io.h"
#include "storage/zip_format.h"

namespace heddle::storage {

/// Returns `time` as `ZipEntry::modified` has it, in UTC.
[[nodiscard]] std::uint32_t zip_time(std::time_t time);

/// Writes a zip file of any size with little memory. Data that deflate would hardly shrink is
/// passed through, at many times the speed.
class ZipWriter {
 public:
  /// `file` is empty, and `shown_as` names it in errors. `level` is zlib's, from 0 to 9.
  ZipWriter(int file, std::string shown_as, int level);
  ZipWriter(const ZipWriter&) = delete;
  ZipWriter& operator=(const ZipWriter&) = delete;
  ~ZipWriter();

  /// `produce` gives its sink exactly `entry.size` bytes.
  void add(ZipEntry entry, const std::function<void(const Sink&)>& produce);
  void finish();

 private:
  class Deflater;

  void append(std::string_view bytes);

  int file_;
  std::string shown_as_;
  std::size_t end_ = 0;
  /// This is null at level 0, which compresses nothing.
  std::unique_ptr<Deflater> deflater_;
  std::string directory_;
  std::size_t count_ = 0;
};

}  // namespace heddle::storage
