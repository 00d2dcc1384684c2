#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "output/export/contents.h"
#include "output/export/markup.h"

// What several sections of the HTML report use.
namespace heddle::output {

/// The class that colours a status, verdict or level: "good", "bad", "warn", "info" or "calm".
[[nodiscard]] std::string_view tone_class(std::string_view state);

/// Its shape tells a job's status too. `x` and `y` place it within another SVG.
[[nodiscard]] Markup status_icon(std::string_view status, double x = 0, double y = 0);
/// Nothing for an empty `text`.
[[nodiscard]] Markup badge(std::string_view tone, std::string_view text);

/// A box with the job's name and `aside` above `body`.
[[nodiscard]] Markup job_card(const ReportedJob& job, std::string_view id, const Markup& aside,
                              const Markup& body);

/// Says that `count` are not shown and what has them all; nothing for 0.
[[nodiscard]] Markup left_out(const Contents& run, std::size_t count, std::string_view noun);

/// "12 KiB", "3 MiB".
[[nodiscard]] std::string format_size(std::size_t bytes);

/// Shares a limit for the whole page among those that ask. What the modest leave goes to the rest.
class Allowance {
 public:
  Allowance(std::size_t total, std::vector<std::size_t> requirements);
  /// Among the jobs, each of which wishes for `wish(job)`.
  Allowance(std::size_t total, const Contents& run, std::size_t (*requirement)(const ReportedJob&));

  [[nodiscard]] std::size_t grant(std::size_t requirement) const {
    return requirement < each_ ? requirement : each_;
  }

 private:
  std::size_t each_;
};

}  // namespace heddle::output
