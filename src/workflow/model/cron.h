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

  /// The latest of its times that is later than `after` and no later than `until`. All are in
  /// seconds since 1970.
  [[nodiscard]] std::optional<std::int64_t> latest_tick(std::int64_t after,
                                                        std::int64_t until) const;

 private:
  std::array<std::bitset<60>, 5> allowed_;
  /// If both kinds of day are restricted, either will do.
  bool takes_either_day_ = false;
};

}  // namespace heddle::workflow
