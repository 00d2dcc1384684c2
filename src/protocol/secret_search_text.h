#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

// Log text without the escapes, white space and line prefixes that can split a secret, so that a
// search finds the secret.
namespace heddle::protocol {

struct TextRange {
  std::size_t begin;
  std::size_t end;
};

/// What to leave out.
struct Reduction {
  /// Escape sequences and control characters, as `plain_text` does.
  bool escapes = false;
  /// Spaces, line breaks and the other bytes below them.
  bool spaces = false;
  /// The labels of `ctest -V` and BuildKit, and the offsets and text column of a hex dump.
  bool margins = false;
};

[[nodiscard]] std::string reduce(std::string_view text, Reduction reduction);

/// Turns `ranges` of the reduced text, of which none is empty, into ranges of `text`. A range that
/// ends in a line of a hex dump is extended over that line's text column.
void restore_ranges(std::string_view text, Reduction reduction, std::vector<TextRange>& ranges);

/// Returns whether `Reduction::margins` leaves out anything of `text`.
[[nodiscard]] bool has_margins(std::string_view text);

}  // namespace heddle::protocol
