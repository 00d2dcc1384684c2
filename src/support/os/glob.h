#pragma once

#include <functional>
#include <string>

#include "support/base/text.h"

namespace heddle {

/// Returns the files that `patterns` select, as absolute paths, under the rules of `@actions/glob`:
/// `*`, `?`, `[]` and `**`; a leading `!` takes matches away again; a folder stands for all that is
/// in it; relative patterns start at `base`. The order is that library's too, since it decides the
/// value of `hashFiles`: pattern by pattern, depth first, names in byte order.
[[nodiscard]] Strings glob_files(const Strings& patterns, const std::string& base,
                                 bool follow_links);

/// Patterns, one to a line, and the folders that relative ones and `~` start at.
struct Glob {
  Strings patterns;
  std::string base;
  std::string home;

  /// Returns, for each pattern without `!`, the leading part that has no wildcard.
  [[nodiscard]] Strings roots() const;
  /// Returns the roots that lie under no other root, once each.
  [[nodiscard]] Strings search_paths() const;

  // `files` and `everything` call `on_folder` for each folder, and throw if one cannot be read.

  /// Like `glob_files`, following links. Without `hidden`, the search skips whatever has a name
  /// that starts with a dot, even if that is a search path.
  [[nodiscard]] Strings files(bool hidden, const std::function<void()>& on_folder) const;
  /// Returns files, folders and links, each folder before what is in it. A link is followed only if
  /// a pattern names it and goes on below it.
  [[nodiscard]] Strings everything(const std::function<void()>& on_folder) const;
};

}  // namespace heddle
