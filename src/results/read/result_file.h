#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "protocol/results.h"

namespace heddle::results {

/// A file that may hold results, on a disk or in an archive.
struct ResultFile {
  using Sink = std::function<void(std::string_view)>;

  /// The path that is shown to the user.
  std::string path;
  std::size_t size = 0;
  /// Passes the content to the sink in pieces. Throws `Error`, and propagates the sink's
  /// exceptions.
  std::function<void(const Sink&)> read;
  /// See `Document::sibling`.
  std::function<std::optional<std::string>(std::string_view name)> sibling;
  /// Whether the user named the file as a result file. If so, XML or JSON of an unknown format is
  /// reported instead of skipped.
  bool is_expected = true;

  /// Describes the file at `path`. The returned object's `path` is `shown_as`.
  [[nodiscard]] static ResultFile on_disk(const std::string& path, std::string shown_as);
  /// Whether the extension of `path` means XML or JSON.
  [[nodiscard]] static bool is_document(std::string_view path);
  /// Whether a file that the user has not named may hold results, judging by its path.
  [[nodiscard]] static bool may_hold_results(std::string_view path);
};

/// Callbacks that `read_result_file` runs while it reads a plain text file.
struct TextHooks {
  /// Receives each piece of text before the piece is parsed.
  std::function<void(std::string_view)> before = [](std::string_view /*text*/) {};
  /// Runs after each piece, and may remove entries from the results.
  std::function<void()> between = [] {};
};

/// Adds a file's results to `into`. A truncated, oversized, malformed or unreadable file gives a
/// finding that names the file.
void read_result_file(const ResultFile& file, protocol::Results& into, const TextHooks& hooks = {});

}  // namespace heddle::results
