#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "results/format/line_reader.h"

namespace heddle::results {

/// Finds the output of every known tool in one stream or file, at little more than the cost of
/// copying it.
class TextReader {
 public:
  /// Parses the next piece of the text, which may be split anywhere. Only the first 256 KiB of a
  /// line are read.
  void feed(std::string_view bytes, protocol::Results& into);
  /// Ends the text, adds the pending results to `into`, and resets the reader.
  void finish(protocol::Results& into);

 private:
  void read_lines(std::string_view lines, protocol::Results& into);
  /// Passes a line to the readers that need it. `cued` has a bit for each format with a cue in the
  /// line.
  void offer(std::string_view line, std::string_view previous, std::size_t cued,
             protocol::Results& into);

  /// One reader for each text format; null until one of the format's cues has been seen.
  std::vector<std::unique_ptr<LineReader>> readers_;
  /// A bit for each reader whose `is_inside` returned true after the last line.
  std::size_t inside_ = 0;
  std::string unfinished_;
  std::string last_line_;
};

}  // namespace heddle::results
