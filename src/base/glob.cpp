#include "base/glob.h"

#include <fnmatch.h>

#include <algorithm>
#include <span>

#include "base/environment.h"
#include "base/error.h"
#include "base/files.h"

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

Pattern parse(std::string_view text, const std::string& base) {
  Pattern pattern;
  for (; text.starts_with('!'); text = trim(text.substr(1))) pattern.negated = !pattern.negated;
  pattern.folders_only = text.ends_with('/');
  pattern.root = text.starts_with('/') ? "/" : base;
  if (text == "~" || text.starts_with("~/")) {
    pattern.root = get_variable("HOME");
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

/// Whether `pattern` matches `path` or a folder above it; with `partly`, or something below it.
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

class Walker {
 public:
  Walker(const std::vector<Pattern>& patterns, bool follow_links)
      : patterns_(patterns), follow_links_(follow_links) {}

  void visit(const std::string& path) {
    if (is_file(path)) {
      if (selected(path)) found.push_back(path);
    } else if (is_directory(path) && (follow_links_ || !is_symlink(path)) && worth_entering(path)) {
      auto identity = follow_links_ ? real_path(path) : path;
      if (has(entered_, identity)) return;
      entered_.push_back(std::move(identity));
      for (const auto& name : list_directory(path)) visit(cat(path == "/" ? "" : path, '/', name));
      entered_.pop_back();
    }
  }

  Strings found;

 private:
  [[nodiscard]] bool selected(const std::string& file) const {
    bool chosen = false;
    for (const auto& pattern : patterns_) {
      if (matches(pattern, pattern.folders_only ? parent_path(file) : file, false)) {
        chosen = !pattern.negated;
      }
    }
    return chosen;
  }

  [[nodiscard]] bool worth_entering(const std::string& folder) const {
    return std::ranges::any_of(patterns_, [&](const Pattern& pattern) {
      return !pattern.negated && matches(pattern, folder, true);
    });
  }

  const std::vector<Pattern>& patterns_;
  bool follow_links_;
  Strings entered_;
};

}  // namespace

Strings glob_files(const Strings& patterns, const std::string& base, bool follow_links) {
  std::vector<Pattern> parsed;
  Strings roots;
  for (const auto& line : words(join(patterns, "\n"), "\n")) {
    if (line.starts_with('#')) continue;
    const auto& pattern = parsed.emplace_back(parse(line, base));
    if (!pattern.negated && !has(roots, pattern.root)) roots.push_back(pattern.root);
  }
  Walker walker(parsed, follow_links);
  for (const auto& root : roots) {
    const auto covers = [&](const std::string& other) {
      return other != root && is_within(root, other);
    };
    if (std::ranges::none_of(roots, covers)) walker.visit(root);
  }
  return std::move(walker.found);
}

}  // namespace heddle
