// Prometheus' text format, version 0.0.4. docs/guides/dashboard.md lists the metrics.

#include <algorithm>

#include "gpu/lease/quarantine.h"
#include "output/export/markup.h"
#include "server/dashboard/machine.h"
#include "server/dashboard/routes.h"
#include "workflow/expr/json.h"

namespace heddle::dashboard {
namespace {

std::string label(std::string_view name, std::string_view value) {
  const auto escaped =
      replace_all(replace_all(output::valid_text(value), "\\", "\\\\"), "\"", "\\\"");
  return cat(name, "=\"", replace_all(escaped, "\n", "\\n"), '"');
}

class Exposition {
 public:
  explicit Exposition(const server::Overview& overview) : overview_(overview) {}

  /// Begins a metric family, to which the samples that follow belong.
  void family(std::string_view name, std::string_view type, std::string_view help) {
    name_ = cat("heddle_", name);
    text_ += cat("# HELP ", name_, ' ', help, "\n# TYPE ", name_, ' ', type, '\n');
  }

  void sample(const Strings& labels, const expr::Value& number, std::string_view suffix = "") {
    text_ += cat(name_, suffix, labels.empty() ? "" : cat('{', join(labels, ","), '}'), ' ',
                 expr::to_json(number), '\n');
  }

  template <typename Member>
  void of_totals(Member server::Totals::* member, std::string_view suffix = "") {
    for (const auto& repository : overview_.repositories)
      sample({label("repository", repository.name)}, repository.totals.*member, suffix);
  }

  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  const server::Overview& overview_;
  std::string name_;
  std::string text_;
};

void add_queue(const server::Overview& overview, Exposition& out) {
  using enum server::TaskState;
  out.family("queue_events", "gauge", "Events that are not done, by state.");
  for (const auto& repository : overview.repositories) {
    for (const auto state : {queued, awaiting_approval, starting, running, reporting}) {
      out.sample({label("repository", repository.name), label("state", name_of(state))},
                 std::ranges::count_if(overview.queue, [&](const server::TaskRow& row) {
                   return row.task.repository == repository.name && row.state == state;
                 }));
    }
  }
  out.family("queue_oldest_seconds", "gauge", "The age of the oldest event that is queued.");
  const auto oldest = std::ranges::find(overview.queue, queued, &server::TaskRow::state);
  out.sample({}, oldest == overview.queue.end() ? 0 : wall_time() - oldest->task.received);
  out.family("queue_wait_seconds", "summary",
             "From an event to the start of its run, less any wait for approval.");
  out.of_totals(&server::Totals::event_wait_seconds, "_sum");
  out.of_totals(&server::Totals::event_waits, "_count");
  out.family("job_wait_seconds", "summary", "What jobs have waited for a host, a slot or GPUs.");
  out.of_totals(&server::Totals::job_wait_seconds, "_sum");
  out.of_totals(&server::Totals::jobs, "_count");
}

void add_runs(const server::Overview& overview, Exposition& out) {
  out.family("events_total", "counter", "Events that were accepted.");
  out.of_totals(&server::Totals::events);
  out.family("runs_total", "counter", "Runs that have ended, by conclusion.");
  for (const auto& repository : overview.repositories) {
    // Each usual conclusion starts at 0, since a series that begins with 1 shows no increase.
    auto runs = repository.totals.runs;
    for (const auto& each : words("success failure incomplete cancelled lost"))
      runs.emplace(each, 0);
    for (const auto& [conclusion, count] : runs)
      out.sample({label("repository", repository.name), label("conclusion", conclusion)}, count);
  }
  out.family("unsent_statuses", "gauge", "Commit statuses that wait to be posted.");
  for (const auto& repository : overview.repositories)
    out.sample({label("repository", repository.name)}, repository.unsent_statuses);
  out.family("troubles", "gauge", "Things that keep failing, such as fetching.");
  for (const auto& repository : overview.repositories)
    out.sample({label("repository", repository.name)}, repository.troubles.size());
}

void add_hardware(Exposition& out) {
  out.family("gpu_held_seconds_total", "counter", "The time that jobs have held GPUs, per GPU.");
  out.of_totals(&server::Totals::gpu_seconds_held);
  out.family("gpu_used_seconds_total", "counter", "The same, weighted by utilization.");
  out.of_totals(&server::Totals::gpu_seconds_used);
  out.family("gpu_quarantines_total", "counter", "GPUs that runs have put in quarantine.");
  out.of_totals(&server::Totals::quarantines);
  out.family("gpus_quarantined", "gauge", "GPUs of this machine that are in quarantine.");
  out.sample({}, lease::read_quarantine().size());

  const auto instances = live_instances();
  out.family("live_instances", "gauge", "Rented machines that have not been stopped.");
  for (const bool in_use : {true, false}) {
    out.sample({label("state", in_use ? "in-use" : "left-behind")},
               std::ranges::count(instances, in_use, &LiveInstance::is_in_use));
  }
}

}  // namespace

http::Response metrics(const PageRequest& request) {
  Exposition out(request.overview);
  out.family("build_info", "gauge", "The version of the server.");
  out.sample({label("version", request.options.version)}, 1);
  out.family("start_time_seconds", "gauge", "When the server started, in seconds since 1970.");
  out.sample({}, request.overview.started);
  add_queue(request.overview, out);
  add_runs(request.overview, out);
  add_hardware(out);
  return {200, {{"Content-Type", "text/plain; version=0.0.4; charset=utf-8"}}, out.text()};
}

}  // namespace heddle::dashboard
