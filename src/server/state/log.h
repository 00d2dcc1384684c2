#pragma once

#include "output/terminal/terminal.h"
#include "support/base/text.h"

namespace heddle::server {

/// Writes one line of the server's log, from any thread. The line is queued if the reader has
/// paused.
inline void log(std::string_view line) {
  constexpr std::size_t kLongestLine = 4000;
  output::print(printable(line).substr(0, kLongestLine) + '\n');
}

}  // namespace heddle::server
