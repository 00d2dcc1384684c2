#pragma once

#include <optional>
#include <string>

#include "server/state/task.h"

namespace heddle::server {

/// How far a repository's polls and schedules have come. The next server goes on from there.
struct Marks {
  /// The file that holds the marks.
  std::string path;
  int format = kTaskFormat;
  /// Schedules have fired up to this time, in seconds since 1970.
  double scheduled_until = 0;
  /// The refs as the last poll found them, and the number of polls that have found a change.
  std::optional<StringMap> refs;
  int generation = 0;

  /// Reads the marks in `folder`, or starts them from now. Throws `InvalidInput` if they are
  /// damaged.
  [[nodiscard]] static Marks open(const std::string& folder, bool is_polled);
  void save() const;

  static void fields(auto& self, auto&& field) {
    field("format", self.format);
    field("scheduled_until", self.scheduled_until);
    field("refs", self.refs);
    field("generation", self.generation);
  }
};

/// Returns the time that schedules go by. To try schedules out, `HEDDLE_CLOCK_FILE` can name a file
/// that holds the time.
[[nodiscard]] double schedule_time();

}  // namespace heddle::server
