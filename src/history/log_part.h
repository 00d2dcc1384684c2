#pragma once

#include <cstddef>
#include <limits>
#include <string>
#include <vector>

#include "support/os/fd.h"

namespace heddle::history {

/// The bytes of a job's log that belong together, such as one step's output. Where steps overlap,
/// those bytes lie in several ranges of the log's file.
struct LogPart {
  struct Range {
    std::size_t begin = 0;
    /// The default is for a range that goes on as far as the log does.
    std::size_t end = std::numeric_limits<std::size_t>::max();
  };

  std::vector<Range> ranges;

  /// Returns the part without what lies beyond that offset of the file. `size` and `read` need a
  /// part that has been cut at the file's size.
  [[nodiscard]] LogPart up_to(std::size_t offset) const;
  [[nodiscard]] std::size_t size() const;
  /// Returns at most `count` bytes of the part, after its first `skipped` bytes.
  [[nodiscard]] std::string read(const Fd& log, std::size_t skipped, std::size_t count) const;
};

}  // namespace heddle::history
