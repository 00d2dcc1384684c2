#pragma once

#include <functional>
#include <string>

namespace heddle {

/// A folder that heddle keeps only to save time, and gives up when its disk is short of space.
struct Removable {
  std::string folder;
  /// In seconds since 1970.
  double last_used = 0;
  /// Removes the folder unless it is in use, and returns whether it did. With `only_ask`, it
  /// removes nothing and returns whether it would.
  std::function<bool(bool only_ask)> remove;
};

}  // namespace heddle
