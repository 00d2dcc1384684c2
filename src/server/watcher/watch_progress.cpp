#include "server/watcher/watch_progress.h"

#include "protocol/codec.h"
#include "server/state/task_store.h"
#include "support/base/clock.h"
#include "support/base/units.h"
#include "support/os/files.h"

namespace heddle::server {

Marks Marks::open(const std::string& folder, bool is_polled) {
  make_directories(folder, kPrivateFolder);
  const auto file = folder + "/marks.json";
  Marks marks;
  try {
    if (exists(file)) marks = protocol::unpack<Marks>(read_file(file, 256 * kMebibyte));
    if (marks.format > kTaskFormat) throw Error("a newer heddle wrote it");
  } catch (const Error& error) {
    throw InvalidInput(cat("cannot read ", file, ": ", error.what(),
                           "; without it, polls and schedules start from now"));
  }
  marks.path = file;
  if (marks.scheduled_until == 0) {
    marks.scheduled_until = schedule_time();
    marks.save();
  }
  // If the repository is polled again later, the pushes that webhooks ran meanwhile must not run
  // again.
  if (marks.refs && !is_polled) {
    marks.refs.reset();
    marks.save();
  }
  return marks;
}

void Marks::save() const {
  write_durably(path, protocol::pack(*this));
}

double schedule_time() {
  const auto file = get_variable("HEDDLE_CLOCK_FILE");
  if (file.empty()) return wall_time();
  const auto seconds = parse_unsigned(read_attribute(file));
  if (!seconds) throw Error(cat("HEDDLE_CLOCK_FILE: ", file, " must hold the seconds since 1970"));
  return static_cast<double>(*seconds);
}

}  // namespace heddle::server
