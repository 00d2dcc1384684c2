#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/text.h"

namespace heddle::sources {

/// A path that differs between HEAD and the working tree.
struct Change {
  enum class Kind : std::uint8_t { present, removed, submodule };
  std::string path;
  Kind kind = Kind::present;
};

struct Status {
  /// Each is empty if there is none.
  std::string head;
  std::string branch;
  std::string upstream;
  std::vector<Change> changes;

  /// git's arguments, and the reader of their output. `private_files` are absolute paths whose
  /// changes do not count.
  [[nodiscard]] static Strings arguments();
  [[nodiscard]] static Status parse(std::string_view output, const std::string& root,
                                    const Strings& private_files);
};

}  // namespace heddle::sources
