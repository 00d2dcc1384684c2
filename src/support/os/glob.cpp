#include "support/os/glob.h"

#include <fnmatch.h>
#include <unistd.h>

#include <algorithm>
#include <span>

#include "support/base/error.h"
#include "support/os/environment.h"
#include "support/os/files.h"

namespace heddle {
namespace {

using Segments = std::span<const std::string>;

struct Pattern {
  bool negated = false;
  /// The leading part that has no wildcard. Nothing outside it can match.
  std::string root;
  Strings below_root;
  bool folders_only = false;
};

Pattern parse(std::string_view text, const std::string& base, const std::string& home) {
  Pattern pattern;
  for (; text.starts_with('!'); text = trim(text.substr(1))) pattern.negated = !pattern.negated;
  pattern.folders_only = text.ends_with('/');
  pattern.root = text.starts_with('/') ? "/" : base;
  if (text == "~" || text.starts_with("~/")) {
    pattern.root = home;
    text.remove_prefix(1);
  } else if (is_within(text, base)) {  // the base may have brackets in its own name
    pattern.root = base;
    text.remove_prefix(base.size());
  }
  for (auto& segment : split(text, '/')) {
    if (segment.empty() || segment == ".") continue;
    if (segment == "..") throw Error(cat("\"..\" is not allowed in the pattern ", quote(text)));
    if (pattern.below_root.empty() && segment.find_first_of("*?[\\") == std::string::npos) {
      pattern.root = resolve_path(pattern.root, segment);
    } else if (segment != "**" || pattern.below_root.empty() || pattern.below_root.back() != "**") {
      pattern.below_root.push_back(std::move(segment));
    }
  }
  return pattern;
}

/// Returns whether `pattern` matches `path` or a folder above it, or with `partly` a path below.
bool matches(Segments pattern, Segments path, bool partly) {
  if (pattern.empty()) return true;
  if (pattern[0] == "**") {
    for (std::size_t skipped = 0; skipped <= path.size(); ++skipped) {
      if (matches(pattern.subspan(1), path.subspan(skipped), partly)) return true;
    }
    return false;
  }
  if (path.empty()) return partly;
  return ::fnmatch(pattern[0].c_str(), path[0].c_str(), 0) == 0 &&
         matches(pattern.subspan(1), path.subspan(1), partly);
}

bool matches(const Pattern& pattern, const std::string& path, bool partly) {
  if (!is_within(path, pattern.root)) return partly && is_within(pattern.root, path);
  const auto below =
      path == pattern.root ? Strings() : split(relative_path(path, pattern.root), '/');
  return matches(pattern.below_root, below, partly);
}

std::vector<Pattern> parse_all(const Glob& glob) {
  std::vector<Pattern> parsed;
  for (const auto& line : words(join(glob.patterns, "\n"), "\n")) {
    if (!line.starts_with('#')) parsed.push_back(parse(line, glob.base, glob.home));
  }
  return parsed;
}

struct Search {
  bool follow_links = false;
  bool hidden = true;
  /// Folders and links are results too.
  bool everything = false;
  std::function<void(const std::string&)> on_folder = [](const std::string& /*path*/) {};
};

class Walker {
 public:
  Walker(const Glob& glob, Search search) : patterns_(parse_all(glob)), search_(std::move(search)) {
    for (const auto& root : glob.search_paths()) visit(root);
  }

  Strings found;

 private:
  void visit(const std::string& path) {
    if (!search_.hidden && file_name(path).starts_with('.')) return;
    if (!is_directory(path) || (!search_.follow_links && is_symlink(path) && !leads_on(path))) {
      const bool counts = is_file(path) || (search_.everything && is_symlink(path));
      if (counts && selected(path, false)) found.push_back(path);
      return;
    }
    auto identity = search_.follow_links ? real_path(path) : path;
    if (!worth_entering(path) || has(entered_, identity)) return;
    if (search_.everything && selected(path, true)) found.push_back(path);
    search_.on_folder(path);
    entered_.push_back(std::move(identity));
    for (const auto& name : list_directory(path)) visit(cat(path == "/" ? "" : path, '/', name));
    entered_.pop_back();
  }

  [[nodiscard]] bool selected(const std::string& path, bool is_folder) const {
    bool chosen = false;
    for (const auto& pattern : patterns_) {
      if (matches(pattern, pattern.folders_only && !is_folder ? parent_path(path) : path, false)) {
        chosen = !pattern.negated;
      }
    }
    return chosen;
  }

  /// Returns whether a pattern may match in `folder`, and no later pattern excludes the folder.
  [[nodiscard]] bool worth_entering(const std::string& folder) const {
    bool worth = false;
    for (const auto& pattern : patterns_) {
      if (matches(pattern, folder, !pattern.negated)) worth = !pattern.negated;
    }
    return worth;
  }

  [[nodiscard]] bool leads_on(const std::string& link) const {
    return search_.everything && std::ranges::any_of(patterns_, [&](const Pattern& pattern) {
             return !pattern.negated && is_within(pattern.root, link) &&
                    (pattern.root != link || pattern.folders_only || !pattern.below_root.empty());
           });
  }

  std::vector<Pattern> patterns_;
  Search search_;
  Strings entered_;
};

auto requiring_access(const std::function<void()>& on_folder) {
  return [&on_folder](const std::string& path) {
    on_folder();
    const auto shown = printable(path);
    if (::access(path.c_str(), R_OK | X_OK) != 0) throw_errno("cannot read the folder", shown);
  };
}

}  // namespace

Strings glob_files(const Strings& patterns, const std::string& base, bool follow_links) {
  return Walker({patterns, base, get_variable("HOME")}, {.follow_links = follow_links}).found;
}

Strings Glob::roots() const {
  Strings roots;
  for (auto& pattern : parse_all(*this)) {
    if (!pattern.negated) roots.push_back(std::move(pattern.root));
  }
  return roots;
}

Strings Glob::search_paths() const {
  const auto all = roots();
  Strings paths;
  for (const auto& root : all) {
    const auto covers = [&](const std::string& other) {
      return other != root && is_within(root, other);
    };
    if (!has(paths, root) && std::ranges::none_of(all, covers)) paths.push_back(root);
  }
  return paths;
}

Strings Glob::files(bool hidden, const std::function<void()>& on_folder) const {
  return Walker(*this,
                {.follow_links = true, .hidden = hidden, .on_folder = requiring_access(on_folder)})
      .found;
}

Strings Glob::everything(const std::function<void()>& on_folder) const {
  return Walker(*this, {.everything = true, .on_folder = requiring_access(on_folder)}).found;
}

}  // namespace heddle
