#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "protocol/results.h"

namespace heddle::results {

/// Reads what one tool prints, in one stream or file. Most lines never reach it: it gets those that
/// hold one of its cues, and after such a line all others for as long as it `is_inside`.
class LineReader {
 public:
  /// Neither has its line end, colours or control characters.
  struct Line {
    std::string_view text;
    /// The line before, whether the reader got it or not.
    std::string_view previous;
  };

  virtual ~LineReader() = default;

  /// Never throws, whatever the line holds, and keeps only a bounded amount of text.
  virtual void take(const Line& line, protocol::Results& into) = 0;
  [[nodiscard]] virtual bool is_inside() const = 0;
  /// At the end of the text.
  virtual void finish(protocol::Results& into) = 0;
};

struct TextFormat {
  /// Each is sought in the text as it is printed: with its colours, and with "\n" at the end of a
  /// line. One that has fewer than 6 bytes, or is common in other output, costs time.
  std::vector<std::string_view> cues;
  std::unique_ptr<LineReader> (*make_reader)();
};

template <typename Reader>
[[nodiscard]] std::unique_ptr<LineReader> make() {
  return std::make_unique<Reader>();
}

}  // namespace heddle::results
