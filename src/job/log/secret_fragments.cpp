#include "job/log/secret_fragments.h"

#include <cstring>

#include "protocol/masker.h"
#include "support/base/escapes.h"

namespace heddle::job {
namespace {

constexpr std::size_t kWindowSize = sizeof(std::uint64_t);
constexpr std::size_t kMostWindows = 1'000'000;

std::uint64_t window_at(std::string_view text, std::size_t at) {
  std::uint64_t window = 0;
  std::memcpy(&window, &text[at], sizeof window);
  return window;
}

bool is_at_edge(std::string_view text, protocol::TextRange range) {
  const auto rest = text.substr(range.end);
  return range.begin == 0 || text[range.begin - 1] == '\n' || rest.empty() ||
         rest.starts_with('\n') || rest.starts_with("...");
}

}  // namespace

void SecretFragments::note(std::string_view occurrence) {
  if (occurrence.size() < kWindowSize) return;
  const auto text = plain_text(occurrence);
  for (std::size_t at = 0; at + kWindowSize <= text.size() && windows_.size() < kMostWindows; ++at)
    windows_.insert(window_at(text, at));
}

std::string SecretFragments::mask(std::string text) const {
  if (windows_.empty()) return text;
  std::vector<protocol::TextRange> ranges;
  for (std::size_t at = 0; at + kWindowSize <= text.size(); ++at) {
    if (!windows_.contains(window_at(text, at))) continue;
    if (ranges.empty() || ranges.back().end < at) ranges.push_back({at, at});
    ranges.back().end = at + kWindowSize;
  }
  std::erase_if(ranges, [&](const auto& range) { return !is_at_edge(text, range); });
  return protocol::hide_ranges(text, ranges);
}

}  // namespace heddle::job
