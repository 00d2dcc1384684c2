#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "support/os/fd.h"

namespace heddle::output {

/// Bytes that wait for a reader, first in and first out. What exceeds a mebibyte waits in a file
/// that has no name.
class Spool {
 public:
  /// `folder` is where the file is made, when it is needed.
  explicit Spool(std::string folder) : folder_(std::move(folder)) {}

  /// Returns false, and adds nothing, if there is no room in memory or on the disk.
  [[nodiscard]] bool push(std::string_view bytes);
  /// Removes and returns the oldest bytes. Throws `Error` if the file cannot be read.
  [[nodiscard]] std::string pop();
  [[nodiscard]] bool empty() const { return memory_.empty() && begin_ == end_; }

 private:
  [[nodiscard]] bool append_to_file(std::string_view bytes);

  std::string folder_;
  /// The bytes in memory are older than all that are in the file.
  std::string memory_;
  Fd file_;
  std::size_t begin_ = 0;
  std::size_t end_ = 0;
};

}  // namespace heddle::output
