#include "server/watcher/schedules.h"

#include "workflow/model/cron.h"

namespace heddle::server {

// When the clock goes back, schedules go on from there. A tick that has run already, as one of the
// hour that a time zone repeats, has the same id as before, and so does not run twice.
void Schedules::fire(const std::vector<WorkflowRow>* workflows) {
  const double time = schedule_time();
  if (time < marks_.scheduled_until) {
    marks_.scheduled_until = time;
    marks_.save();
  }
  if (workflows == nullptr || time <= marks_.scheduled_until) return;
  bool has_fired = false;
  for (const auto& row : *workflows) {
    for (std::size_t at = 0; at < row.crons.size(); ++at) {
      const auto& cron = row.crons[at];
      const auto& zone = row.time_zones[at];
      const auto tick = workflow::Cron(cron).latest_tick(
          time_zones_.local_time(zone, static_cast<std::int64_t>(marks_.scheduled_until)),
          time_zones_.local_time(zone, static_cast<std::int64_t>(time)));
      if (!tick) continue;
      submit_({.event = ServedEvent::schedule, .title = cron, .workflow = row.file},
              cat("schedule ", *tick, ' ', cron, ' ', row.file, zone),
              expr::Object{{"schedule", cron}});
      has_fired = true;
    }
  }
  marks_.scheduled_until = time;
  if (has_fired) marks_.save();
}

}  // namespace heddle::server
