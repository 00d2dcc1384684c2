#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "output/export/contents.h"
#include "output/export/markup.h"

// The pieces that several sections of the HTML report use.
namespace heddle::output {

/// Returns the class that colours a status, verdict or level: "good", "bad", "warn", "info" or
/// "calm".
[[nodiscard]] std::string_view tone_class(std::string_view state);

/// Returns an icon whose shape and colour show `status`. `x` and `y` place it within another SVG.
[[nodiscard]] Markup status_icon(std::string_view status, double x = 0, double y = 0);
/// Returns a coloured label, or empty markup if `text` is empty.
[[nodiscard]] Markup badge(std::string_view tone, std::string_view text);

/// Returns a box with the job's name and `aside` above `body`.
[[nodiscard]] Markup job_card(const ReportedJob& job, std::string_view id, const Markup& aside,
                              const Markup& body);

/// Returns a note that `count` items are not shown and where to find them, or empty markup for 0.
[[nodiscard]] Markup left_out(const Contents& run, std::size_t count, std::string_view noun);

/// Returns a size such as "12 KiB" or "3 MiB".
[[nodiscard]] std::string format_size(std::size_t bytes);

/// Divides a limit for the whole page among several requests. What the small requests leave unused
/// is shared equally among the large ones.
class Allowance {
 public:
  Allowance(std::size_t total, std::vector<std::size_t> requests);
  /// Divides `total` among the run's jobs, each of which requests `request(job)`.
  Allowance(std::size_t total, const Contents& run, std::size_t (*request)(const ReportedJob&));

  [[nodiscard]] std::size_t grant(std::size_t request) const { return std::min(request, each_); }

 private:
  std::size_t each_;
};

}  // namespace heddle::output
