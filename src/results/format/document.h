#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

namespace heddle::results {

/// A result file that is one XML or JSON document, or JSON Lines.
struct Document {
  /// With slashes. Criterion names a benchmark by its folder.
  std::string_view path;
  /// UTF-8 with LF line ends.
  std::string_view content;
  /// The content of another file, by its path from the same folder, if there is one.
  std::function<std::optional<std::string>(std::string_view name)> sibling;
};

}  // namespace heddle::results
