#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "protocol/results.h"

namespace heddle::results {

/// Parses one tool's output in one stream or file. Most lines never reach a reader. It gets each
/// line that contains one of its `TextFormat::cues`, and then every following line for as long as
/// `is_inside` returns true.
class LineReader {
 public:
  /// A line and its predecessor, both without line ends, colours and control characters.
  struct Line {
    std::string_view text;
    /// The previous line, even if the reader did not get that line.
    std::string_view previous;
  };

  virtual ~LineReader() = default;

  /// Parses one line. Must not throw, whatever the line holds, and may keep only a bounded amount
  /// of text.
  virtual void take(const Line& line, protocol::Results& into) = 0;
  /// Whether the reader needs the next line even if that line contains no cue.
  [[nodiscard]] virtual bool is_inside() const { return false; }
  /// Adds whatever is still pending to `into`. Called at the end of the text.
  virtual void finish(protocol::Results& /*into*/) {}
};

/// One tool's text format: how to spot it, and how to make its reader.
struct TextFormat {
  /// The substrings that make a line go to the reader. They are searched for in the raw text, which
  /// still has its colours and the "\n" at each line's end. A cue that has fewer than 6 bytes, or
  /// is common in other output, slows the search.
  std::vector<std::string_view> cues;
  std::unique_ptr<LineReader> (*make_reader)();
};

template <typename Reader>
[[nodiscard]] std::unique_ptr<LineReader> make() {
  return std::make_unique<Reader>();
}

}  // namespace heddle::results
