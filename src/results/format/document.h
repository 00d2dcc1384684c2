#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

namespace heddle::results {

/// A result file that is one XML or JSON document, or JSON Lines.
struct Document {
  /// The file's path, separated by slashes. Criterion names a benchmark by its folder.
  std::string_view path;
  /// The file's text, as UTF-8 with LF line ends.
  std::string_view content;
  /// Returns the content of another file, if it exists. `name` is relative to this file's folder.
  std::function<std::optional<std::string>(std::string_view name)> sibling;
};

}  // namespace heddle::results
