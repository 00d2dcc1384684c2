#pragma once

#include <array>
#include <bitset>
#include <cstdint>
#include <optional>
#include <string_view>

namespace heddle::workflow {

/// A POSIX cron expression of five fields, in UTC.
class Cron {
 public:
  /// Throws `Error`, naming the field.
  explicit Cron(std::string_view text);

  /// Returns the latest scheduled time after `after` and no later than `until`. Times are in
  /// seconds since 1970.
  [[nodiscard]] std::optional<std::int64_t> latest_tick(std::int64_t after,
                                                        std::int64_t until) const;

 private:
  std::array<std::bitset<60>, 5> allowed_;
  /// If the day of the month and the day of the week are both restricted, either one may match.
  bool takes_either_day_ = false;
};

}  // namespace heddle::workflow
