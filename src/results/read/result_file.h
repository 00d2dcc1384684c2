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

  /// As it is shown.
  std::string path;
  std::size_t size = 0;
  /// Gives the content in pieces. Throws `Error`, and lets through what the sink throws.
  std::function<void(const Sink&)> read;
  /// As `Document::sibling`.
  std::function<std::optional<std::string>(std::string_view name)> sibling;
  /// The user has said that it holds results, so a format that is not known is a fault.
  bool is_expected = true;

  /// `shown_as` becomes its `path`.
  [[nodiscard]] static ResultFile on_disk(const std::string& path, std::string shown_as);
  /// Whether its name says that it is XML or JSON.
  [[nodiscard]] static bool is_document(std::string_view path);
  /// Whether a file that nobody has named is worth a look.
  [[nodiscard]] static bool is_promising(std::string_view path);
};

struct TextHooks {
  /// Gets plain text in pieces, before they are read.
  std::function<void(std::string_view)> before = [](std::string_view /*text*/) {};
  /// Called after each piece, and may take things out of the results.
  std::function<void()> between = [] {};
};

/// A file that is truncated, huge, malformed or unreadable gives a finding that names it.
void read_result_file(const ResultFile& file, protocol::Results& into, const TextHooks& hooks = {});

}  // namespace heddle::results
