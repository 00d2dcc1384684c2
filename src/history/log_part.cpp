#include "history/log_part.h"

#include <unistd.h>

#include <algorithm>

namespace heddle::history {

LogPart LogPart::up_to(std::size_t offset) const {
  auto part = *this;
  for (auto& [begin, end] : part.ranges) {
    begin = std::min(begin, offset);
    end = std::clamp(end, begin, offset);
  }
  return part;
}

std::size_t LogPart::size() const {
  std::size_t size = 0;
  for (const auto& [begin, end] : ranges) size += end - begin;
  return size;
}

std::string LogPart::read(const Fd& log, std::size_t skipped, std::size_t count) const {
  std::string bytes;
  for (const auto& [begin, end] : ranges) {
    const auto from = begin + std::min(skipped, end - begin);
    skipped -= from - begin;
    std::string piece(std::min(end - from, count - bytes.size()), '\0');
    if (piece.empty()) continue;
    const auto got = ::pread(log.get(), piece.data(), piece.size(), static_cast<off_t>(from));
    if (got > 0) bytes.append(piece, 0, static_cast<std::size_t>(got));
  }
  return bytes;
}

}  // namespace heddle::history
