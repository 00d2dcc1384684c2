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
  /// The text may be split anywhere. Of a very long line, only the start is read.
  void feed(std::string_view bytes, protocol::Results& into);
  /// After this it reads as if it were new.
  void finish(protocol::Results& into);

 private:
  void read_lines(std::string_view lines, protocol::Results& into);
  /// `cued` has a bit for each format whose cue is in the line.
  void offer(std::string_view line, std::string_view previous, std::size_t cued,
             protocol::Results& into);

  /// By format; null until its first cue.
  std::vector<std::unique_ptr<LineReader>> readers_;
  /// A bit for each reader that is inside.
  std::size_t inside_ = 0;
  std::string unfinished_;
  std::string last_line_;
};

}  // namespace heddle::results
